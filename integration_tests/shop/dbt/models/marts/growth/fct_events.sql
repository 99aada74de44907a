{{ config(materialized='incremental', unique_key='event_id') }}

select * from {{ ref('stg_events') }}

{% if is_incremental() %}
where occurred_at >= (select max(occurred_at) from {{ this }})
{% endif %}
