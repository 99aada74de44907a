select region from {{ ref('people') }}
