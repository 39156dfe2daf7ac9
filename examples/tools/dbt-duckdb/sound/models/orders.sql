{{ config(materialized='incremental', unique_key='order_id') }}

select distinct * from read_csv('orders.csv')
