select id, rate from {{ ref('slim') }} cross join {{ ref('treasury', 'rates') }}
