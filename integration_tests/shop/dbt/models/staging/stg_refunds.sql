select
    refund_id,
    order_id,
    {{ cents_to_dollars('amount_cents') }} as amount,
    refunded_at
from {{ source('warehouse', 'refunds') }}
