with orders as (
    select * from {{ ref('int_orders_with_users') }}
),

totals as (
    select * from {{ ref('int_order_totals') }}
),

final as (
    select
        orders.order_id,
        orders.user_id,
        orders.order_date,
        orders.status,
        orders.country_code,
        orders.is_first_order,
        cast(totals.item_count as integer) as item_count,
        cast(totals.amount as decimal(16, 2)) as amount
    from orders
    left join totals on orders.order_id = totals.order_id
)

select * from final
