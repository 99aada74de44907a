select
    products.*,
    suppliers.supplier_name,
    suppliers.lead_time_days,
    products.price - products.cost as unit_margin
from {{ ref('stg_products') }} as products
left join {{ ref('stg_suppliers') }} as suppliers using (supplier_id)
