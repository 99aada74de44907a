select
    order_date,
    country_code,
    count(*) as order_count,
    sum(amount) as revenue,
    sum(case when is_first_order then amount else 0 end) as new_customer_revenue
from {{ ref('fct_orders') }}
where status != 'returned'
group by order_date, country_code
