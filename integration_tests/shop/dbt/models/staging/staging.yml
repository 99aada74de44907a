models:
  - name: stg_users
    description: One row per account, without those of staff.
  - name: stg_orders
    description: One row per order.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: status
        data_tests:
          - accepted_values:
              arguments:
                values: [placed, delivered, returned]
  - name: stg_products
    description: One row per product.
    columns:
      - name: product_id
        data_tests: [unique, not_null]
