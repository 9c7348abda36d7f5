{{ config(materialized='materialized_view', indexes=[{'columns': ['region'], 'unique': true}]) }}

select c.region, count(*) as orders, sum(o.amount) as total
from {{ source('kafka', 'orders') }} o
join {{ ref('customers') }} c on c.id = o.customer_id
group by 1
