select {{ function('doubled') }}(id) as id, current_date as seen_on from {{ ref('people') }}
