with source as (
    select * from {{ source('warehouse', 'orders') }}
),

renamed as (
    select
        order_id,
        user_id,
        status,
        ordered_at,
        cast(ordered_at as date) as order_date
    from source
)

select * from renamed
