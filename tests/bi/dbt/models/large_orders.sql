{{ config(materialized='view') }}

select id, customer_id, amount from {{ source('kafka', 'orders') }} where amount >= 10
