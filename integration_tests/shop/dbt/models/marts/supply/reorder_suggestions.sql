select
    products.product_id,
    products.supplier_name,
    products.lead_time_days,
    performance.units_sold - stock.units_in_stock as units_to_order
from {{ ref('dim_products') }} as products
inner join {{ ref('product_performance') }} as performance using (product_id)
inner join {{ ref('int_product_stock') }} as stock using (product_id)
where stock.units_in_stock < performance.units_sold
