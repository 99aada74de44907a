models:
  - name: product_performance
    description: One row per product, with its sales.
  - name: reorder_suggestions
    description: One row per product that is running out.
