models:
  - name: customer_lifetime_value
    description: One row per customer, with all that they have spent.

  - name: revenue_daily
    description: One row per day and country.
    config:
      access: public
      meta: {criticality: critical}

  - name: cash_flow
    description: One row per day on which money moved.
    config:
      access: public
    latest_version: 2
    versions:
      - v: 1
      - v: 2

  - name: payment_reconciliation
    description: One row per order, with what was due and what was paid.
    config:
      meta: {owner: Amara Diallo, owner_email: amara@shop.example}
