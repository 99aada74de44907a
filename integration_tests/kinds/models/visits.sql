select {{ function('doubled') }}(id) as id, current_date as day from {{ ref('people') }}
