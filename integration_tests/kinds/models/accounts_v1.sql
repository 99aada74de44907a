select id, region from {{ ref('slim') }}
