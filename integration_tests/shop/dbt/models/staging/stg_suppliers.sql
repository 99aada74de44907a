select
    supplier_id,
    name as supplier_name,
    lead_time_days
from {{ source('warehouse', 'suppliers') }}
