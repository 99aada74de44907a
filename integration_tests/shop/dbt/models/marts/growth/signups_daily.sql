select
    signup_date,
    signup_channel,
    count(*) as signups
from {{ ref('dim_users') }}
group by signup_date, signup_channel
