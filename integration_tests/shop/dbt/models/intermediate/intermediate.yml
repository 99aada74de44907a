unit_tests:
  - name: refunds_are_negative
    model: int_cash_movements
    given:
      - input: ref('stg_payments')
        rows:
          - {order_id: 1, amount: 20}
      - input: ref('stg_refunds')
        rows:
          - {order_id: 1, amount: 5}
    expect:
      rows:
        - {order_id: 1, movement_type: payment, amount: 20}
        - {order_id: 1, movement_type: refund, amount: -5}
