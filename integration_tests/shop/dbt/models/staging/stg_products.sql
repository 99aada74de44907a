select
    product_id,
    supplier_id,
    name as product_name,
    category,
    {{ cents_to_dollars('price_cents') }} as price,
    {{ cents_to_dollars('cost_cents') }} as cost
from {{ source('warehouse', 'products') }}
