select order_id
from {{ ref('payment_reconciliation') }}
where amount_paid != amount_due
