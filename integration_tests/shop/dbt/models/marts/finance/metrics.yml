semantic_models:
  - name: orders
    model: ref('fct_orders')
    config:
      group: finance
      meta: {team: finance}
    defaults:
      agg_time_dimension: order_date
    entities:
      - {name: order, type: primary, expr: order_id}
    dimensions:
      - name: order_date
        type: time
        type_params: {time_granularity: day}
      - {name: country_code, type: categorical}
    measures:
      - {name: order_amount, agg: sum, expr: amount}
      - {name: orders_placed, agg: count, expr: order_id}

metrics:
  - name: gross_revenue
    label: Gross revenue
    type: simple
    type_params: {measure: order_amount}
    config:
      group: finance
      meta: {team: finance}
  - name: order_count
    label: Orders
    type: simple
    type_params: {measure: orders_placed}
    config:
      group: finance
      meta: {team: finance}

saved_queries:
  - name: weekly_sales
    config:
      group: finance
      meta: {team: finance}
    query_params:
      metrics: [gross_revenue, order_count]
      group_by:
        - TimeDimension('metric_time', 'week')
