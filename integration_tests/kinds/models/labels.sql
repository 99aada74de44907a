select label from {{ source('raw_seeds', 'regions') }}
