models:
  - name: dim_users
    description: One row per customer. Other teams and tools read this, not the source.
    columns:
      - name: user_id
        description: The account's key in the application database.
        data_tests: [unique]
      - name: country_name
        data_tests: [not_null]

  - name: dim_products
    description: One row per product, with its supplier.

  - name: fct_orders
    description: One row per order.
    config:
      contract: {enforced: true}
      meta: {criticality: critical}
    columns:
      - name: order_id
        data_type: bigint
        data_tests: [unique]
      - name: user_id
        data_type: bigint
        data_tests:
          - relationships:
              name: orders_have_a_user
              arguments:
                to: ref('dim_users')
                field: user_id
      - {name: order_date, data_type: date}
      - {name: status, data_type: varchar}
      - {name: country_code, data_type: varchar}
      - {name: is_first_order, data_type: boolean}
      - {name: item_count, data_type: integer}
      - {name: amount, data_type: "decimal(16, 2)", description: "In dollars, before refunds."}

  - name: fct_order_items
    description: One row per line of an order that was not returned.

  - name: time_spine_daily
    description: One row per day, for metrics.
    time_spine:
      standard_granularity_column: date_day
    columns:
      - {name: date_day, granularity: day}
