select
    product_id,
    depot,
    units as units_in_stock
from {{ source('warehouse', 'inventory') }}
