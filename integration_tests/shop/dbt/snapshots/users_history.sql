{% snapshot users_history %}

{{ config(
    unique_key='user_id',
    strategy='timestamp',
    updated_at='updated_at',
    group='data_platform',
    meta={'team': 'data_platform'}
) }}

select * from {{ source('warehouse', 'users') }}

{% endsnapshot %}
