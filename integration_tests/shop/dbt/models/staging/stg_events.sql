select
    event_id,
    session_id,
    user_id,
    lower(event_type) as event_type,
    occurred_at
from {{ source('warehouse', 'events') }}
