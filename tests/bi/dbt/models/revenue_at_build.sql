{{ config(materialized='table') }}

select region, total from {{ ref('revenue') }}
