{{ config(materialized='incremental') }}

select distinct * from read_csv('orders.csv')
