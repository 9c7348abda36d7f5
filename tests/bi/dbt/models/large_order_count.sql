{{ config(materialized='materialized_view') }}

select count(*) as orders from {{ ref('large_orders') }}
