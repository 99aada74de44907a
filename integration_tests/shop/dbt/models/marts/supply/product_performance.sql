with sales as (
    select product_id, sum(quantity) as units_sold, sum(amount) as revenue
    from {{ ref('fct_order_items') }}
    group by product_id
)

select
    products.product_id,
    products.product_name,
    products.category,
    coalesce(sales.units_sold, 0) as units_sold,
    coalesce(sales.units_sold, 0) * products.unit_margin as margin,
    rank() over (partition by products.category order by sales.revenue desc) as category_rank
from {{ ref('dim_products') }} as products
left join sales using (product_id)
