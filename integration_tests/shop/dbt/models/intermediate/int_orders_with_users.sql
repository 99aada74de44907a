{{ config(materialized='ephemeral') }}

with orders as (
    select * from {{ ref('stg_orders') }}
),

users as (
    select * from {{ ref('stg_users') }}
)

select
    orders.*,
    users.country_code,
    row_number() over (partition by orders.user_id order by orders.ordered_at) = 1 as is_first_order
from orders
inner join users on orders.user_id = users.user_id
