{{ config(materialized='ephemeral') }}
select id, region from {{ ref('people') }}
