groups:
  - name: finance
    owner: {name: Fin Team, email: [fin@example.com, cfo@example.com], slack: "#fin"}

sources:
  - name: raw
    loader: fivetran
    config:
      meta: {owner: loader@example.com}
    tables:
      - name: people
        columns: [{name: id, data_type: integer}, {name: region}]
  - name: raw_seeds
    schema: "{{ target.schema }}"
    tables: [{name: regions}]

models:
  - name: people
    config:
      tags: [pii, core]
      meta: {owner: [Ann, Bo], owner_email: [ann@example.com, bo@example.com], team: core, steward: Sue, criticality: Low}
    columns:
      - name: id
        description: The key.
        data_tests: [unique]
  - name: slim
    config:
      meta: {Owner: Ann, criticallity: high, lifecycle: retired, stack: modern}
  - name: accounts
    latest_version: 2
    config: {group: finance}
    versions:
      - {v: 1, deprecation_date: 2999-01-01}
      - v: 2
        config: {access: public}
  - name: metricflow_time_spine
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]

unit_tests:
  - name: slim_keeps_ids
    model: slim
    given: [{input: "ref('people')", rows: [{id: 1}]}]
    expect: {rows: [{id: 1}]}

semantic_models:
  - name: visits
    model: ref('visits')
    defaults: {agg_time_dimension: seen_on}
    entities: [{name: visit, type: primary, expr: id}]
    dimensions: [{name: seen_on, type: time, type_params: {time_granularity: day}}]
    measures: [{name: visit_count, agg: count, expr: id}]

metrics:
  - {name: visit_total, label: Visits, type: simple, type_params: {measure: visit_count}}

saved_queries:
  - name: weekly
    query_params: {metrics: [visit_total]}

exposures:
  - name: board
    type: dashboard
    maturity: high
    url: https://bi.example.com/board
    owner: {name: Cy, email: cy@example.com}
    depends_on: ["ref('accounts')", "ref('people')"]
    config:
      meta:
        columns: {people: [id]}
  - name: sync
    type: application
    maturity: low
    owner: {email: ops@example.com}
    depends_on: ["ref('people')"]
    config:
      meta: {kind: reverse_etl, external: true, columns: {people: region}}
  - name: sheet
    type: analysis
    owner: {name: Di}
    depends_on: ["ref('people')"]
    config:
      meta: {criticality: urgent, external: maybe, colums: {}, columns: {peple: [id], people: 3}}
