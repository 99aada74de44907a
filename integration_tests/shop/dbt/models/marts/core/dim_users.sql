with users as (
    select * from {{ ref('stg_users') }}
),

countries as (
    select * from {{ ref('countries') }}
),

final as (
    select
        users.*,
        countries.country_name,
        countries.region
    from users
    left join countries on users.country_code = countries.country_code
)

select * from final
