create or replace table crm.contacts as
select
    user_id as contact_id,
    email,
    full_name,
    region
from analytics.dim_users
where marketing_opt_in
