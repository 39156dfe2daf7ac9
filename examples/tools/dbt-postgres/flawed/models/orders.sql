{{ config(materialized='incremental', unique_key='order_id') }}

select distinct * from raw_orders
{% if is_incremental() %}
where day > (select coalesce(max(day), '-infinity') from {{ this }})
{% endif %}
