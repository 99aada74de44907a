{# Stands in for the loader: `dbt run-operation load_raw_data` makes the tables of the source `warehouse`. #}
{% macro load_raw_data() %}
    {% call statement('load_raw_data') %}
        create schema if not exists warehouse;

        create or replace table warehouse.users as
        select
            n as user_id,
            'user' || n || '@example.com' as email,
            'User ' || n as full_name,
            ['US', 'DE', 'FR', 'JP', 'BR'][n % 5 + 1] as country_code,
            ['search', 'social', 'referral'][n % 3 + 1] as signup_channel,
            n % 4 > 0 as marketing_opt_in,
            timestamp '2025-01-01' + to_days(n) as created_at,
            timestamp '2025-03-01' + to_days(n) as updated_at
        from range(1, 41) as numbers (n);

        create or replace table warehouse.suppliers as
        select n as supplier_id, 'Supplier ' || n as name, 7 * n as lead_time_days
        from range(1, 4) as numbers (n);

        create or replace table warehouse.products as
        select
            n as product_id,
            n % 3 + 1 as supplier_id,
            'Product ' || n as name,
            ['coffee', 'tea', 'equipment'][n % 3 + 1] as category,
            500 + 250 * n as price_cents,
            300 + 100 * n as cost_cents
        from range(1, 13) as numbers (n);

        create or replace table warehouse.inventory as
        select n % 12 + 1 as product_id, ['east', 'west'][n // 12 + 1] as depot, n * 7 % 50 as units
        from range(24) as numbers (n);

        create or replace table warehouse.orders as
        select
            n as order_id,
            n * 7 % 33 + 1 as user_id,
            case when n % 20 = 0 then 'returned' when n % 7 = 0 then 'placed' else 'delivered' end as status,
            timestamp '2025-03-01' + to_hours(17 * n) as ordered_at
        from range(1, 121) as numbers (n);

        create or replace table warehouse.order_items as
        select
            n + 1 as order_item_id,
            n % 120 + 1 as order_id,
            product_id,
            n % 3 + 1 as quantity,
            price_cents as unit_price_cents
        from range(200) as numbers (n)
        join warehouse.products on product_id = n % 11 + 1;

        create or replace table warehouse.payments as
        select
            order_id as payment_id,
            order_id,
            ['card', 'paypal', 'gift_card'][order_id % 3 + 1] as method,
            sum(quantity * unit_price_cents) as amount_cents,
            ordered_at as paid_at
        from warehouse.orders
        join warehouse.order_items using (order_id)
        group by all;

        create or replace table warehouse.refunds as
        select payment_id as refund_id, order_id, amount_cents, paid_at + to_days(9) as refunded_at
        from warehouse.payments
        join warehouse.orders using (order_id)
        where status = 'returned';

        create or replace table warehouse.events as
        select
            n as event_id,
            n // 4 as session_id,
            n // 4 % 40 + 1 as user_id,
            ['page_view', 'page_view', 'add_to_cart', 'page_view', 'checkout'][n % 5 + 1] as event_type,
            timestamp '2025-03-01' + to_hours(n // 4 * 9) + to_minutes(n % 4) as occurred_at
        from range(400) as numbers (n);
    {% endcall %}
    {% do adapter.commit() %}
{% endmacro %}
