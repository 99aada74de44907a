select
    session_id,
    user_id,
    min(occurred_at) as started_at,
    bool_or(event_type = 'add_to_cart') as added_to_cart,
    bool_or(event_type = 'checkout') as checked_out
from {{ ref('fct_events') }}
group by session_id, user_id
