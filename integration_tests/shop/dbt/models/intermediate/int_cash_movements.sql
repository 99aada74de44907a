select order_id, 'payment' as movement_type, amount, paid_at as moved_at
from {{ ref('stg_payments') }}

union all

select order_id, 'refund', -amount, refunded_at
from {{ ref('stg_refunds') }}
