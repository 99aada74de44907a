exposures:
  - name: customer_360
    label: Customer 360
    description: What support agents see beside a ticket.
    type: dashboard
    maturity: high
    url: https://bi.shop.example/dashboards/customer-360
    owner: {name: Omar Haddad, email: omar@shop.example}
    depends_on:
      - ref('dim_users')
    config:
      meta:
        team: support
        columns:
          dim_users: [user_id, email, full_name, country_name]

  - name: board_report
    label: Board report
    type: dashboard
    maturity: high
    url: https://bi.shop.example/dashboards/board
    owner: {name: Felix Brandt, email: felix@shop.example}
    depends_on:
      - ref('revenue_daily')
      - ref('cash_flow')
    config:
      meta:
        team: finance
        columns:
          revenue_daily: [order_date, revenue]
          cash_flow: [cash_date, cash_in, cash_out]

  - name: newsletter_audiences
    label: Newsletter audiences
    description: Sent to the e-mail provider every morning.
    type: application
    owner: {name: Grace Lin, email: grace@shop.example}
    depends_on:
      - ref('marketing_audiences')
    config:
      meta:
        team: growth
        kind: reverse_etl
        external: true
        columns:
          marketing_audiences: [email, audience]

  - name: lead_scoring
    label: Lead scoring
    description: Ranks new accounts for the sales team.
    type: ml
    maturity: medium
    owner: {name: Mei Tanaka, email: mei@shop.example}
    depends_on:
      - ref('dim_users')
    config:
      meta: {team: ml}

  - name: purchasing
    label: Purchasing
    type: dashboard
    maturity: medium
    owner: {name: Sam Reyes, email: sam@shop.example}
    depends_on:
      - ref('reorder_suggestions')
    config:
      meta: {team: supply}
