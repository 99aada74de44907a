select
    cast(started_at as date) as session_date,
    count(*) as sessions,
    count(*) filter (where added_to_cart) as carts,
    count(*) filter (where checked_out) as checkouts
from {{ ref('fct_sessions') }}
group by 1
