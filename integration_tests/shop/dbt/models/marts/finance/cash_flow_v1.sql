select
    cast(moved_at as date) as cash_date,
    sum(amount) as net_cash
from {{ ref('int_cash_movements') }}
group by 1
