select
    product_id,
    sum(units_in_stock) as units_in_stock,
    count(*) filter (where units_in_stock = 0) as empty_depots
from {{ ref('stg_inventory') }}
group by product_id
