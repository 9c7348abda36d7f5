{{ config(materialized='materialized_view') }}

select region, total from {{ ref('revenue') }} order by total desc limit 1
