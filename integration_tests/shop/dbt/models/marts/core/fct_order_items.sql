select
    items.order_item_id,
    items.order_id,
    items.product_id,
    orders.order_date,
    items.quantity,
    items.quantity * items.unit_price as amount
from {{ ref('stg_order_items') }} as items
inner join {{ ref('stg_orders') }} as orders using (order_id)
where orders.status != 'returned'
