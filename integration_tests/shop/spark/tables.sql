-- The catalog that the job runs against when its log is recorded: the dbt models' columns, with a row each.
create database analytics;
create database ml;

create table analytics.dim_users using parquet as
select
    1L as user_id, 'user1@example.com' as email, 'User 1' as full_name, 'DE' as country_code,
    'social' as signup_channel, true as marketing_opt_in, timestamp '2025-01-02' as created_at,
    timestamp '2025-03-02' as updated_at, date '2025-01-02' as signup_date, 'Germany' as country_name,
    'Europe' as region;

create table analytics.fct_orders using parquet as
select
    1L as order_id, 1L as user_id, date '2025-03-01' as order_date, 'delivered' as status,
    'DE' as country_code, true as is_first_order, 2 as item_count, cast(15 as decimal(16, 2)) as amount;
