with users as (
    select * from {{ ref('dim_users') }}
),

last_visits as (
    select user_id, max(started_at) as last_visit_at
    from {{ ref('fct_sessions') }}
    group by user_id
)

select
    users.email,
    users.region,
    case when last_visits.last_visit_at >= date '2025-04-01' then 'active' else 'lapsed' end as audience
from users
left join last_visits on users.user_id = last_visits.user_id
where users.marketing_opt_in
