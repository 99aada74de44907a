with source as (
    select * from {{ source('warehouse', 'users') }}
)

select
    *,
    cast(created_at as date) as signup_date
from source
where email not like '%@shop.example'
