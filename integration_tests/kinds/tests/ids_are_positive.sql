select id from {{ ref('people') }} where id < 0
