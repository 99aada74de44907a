with users as (
    select * from {{ ref('dim_users') }}
),

orders as (
    select * from {{ ref('fct_orders') }}
    where status != 'returned'
)

select
    users.user_id,
    users.signup_channel,
    count(orders.order_id) as order_count,
    coalesce(sum(orders.amount), 0) as lifetime_value
from users
left join orders on users.user_id = orders.user_id
group by 1, 2
