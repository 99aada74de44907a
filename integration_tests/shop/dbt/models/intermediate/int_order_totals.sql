select
    order_id,
    sum(quantity) as item_count,
    sum(quantity * unit_price) as amount
from {{ ref('stg_order_items') }}
group by order_id
