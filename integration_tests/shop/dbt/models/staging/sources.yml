sources:
  - name: warehouse
    description: The shop's application database, copied every hour.
    schema: warehouse
    loader: fivetran
    config:
      meta: {owner: Ben Adler, owner_email: ben@shop.example, team: backend, slack: "#backend"}
    tables:
      - name: users
        description: One row per account.
        columns:
          - name: user_id
            data_tests: [unique]
          - name: email
            data_tests: [not_null]
      - name: orders
      - name: order_items
      - name: products
      - name: suppliers
      - name: inventory
      - name: payments
      - name: refunds
      - name: events
