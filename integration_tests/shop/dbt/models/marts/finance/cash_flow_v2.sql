select
    cast(moved_at as date) as cash_date,
    sum(case when movement_type = 'payment' then amount else 0 end) as cash_in,
    sum(case when movement_type = 'refund' then -amount else 0 end) as cash_out
from {{ ref('int_cash_movements') }}
group by 1
