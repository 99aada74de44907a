"""Sends every customer's contact details to the CRM."""

import os

import duckdb
import httpx

CUSTOMERS = """
    select user_id, email, full_name, country_name
    from analytics.dim_users
"""


def main() -> None:
    with duckdb.connect(os.environ["SHOP_DUCKDB"], read_only=True) as warehouse:
        customers = warehouse.execute(CUSTOMERS).fetchall()
    with httpx.Client(base_url=os.environ["CRM_URL"]) as crm:
        for user_id, email, name, country in customers:
            contact = {"email": email, "name": name, "country": country}
            crm.put(f"/contacts/{user_id}", json=contact).raise_for_status()


if __name__ == "__main__":
    main()
