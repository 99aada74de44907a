models:
  - name: marketing_audiences
    description: One row per customer who agreed to receive e-mail.
  - name: signups_daily
    description: One row per day and channel.
  - name: fct_events
    description: One row per event on the website.
    columns:
      - name: event_id
        data_tests: [unique]
  - name: fct_sessions
    description: One row per visit.
  - name: funnel_daily
    description: One row per day.
    config:
      meta: {criticality: low}
