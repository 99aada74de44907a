name: shop
version: "1.0.0"
profile: shop

flags:
  send_anonymous_usage_stats: false

vars:
  datalineage_read_from: analytics_lineage

models:
  datalineage:
    +schema: lineage
    +materialized: lineage_table
    +enabled: "{{ target.name == 'prod' }}"
  shop:
    staging:
      +group: data_platform
      +meta: {team: data_platform}
    intermediate:
      +group: data_platform
      +meta: {team: data_platform}
    marts:
      +materialized: table
      core:
        +group: data_platform
        +access: public
        +meta: {team: data_platform, slack: "#data-platform"}
      finance:
        +group: finance
        +tags: [finance]
        +meta: {team: finance, slack: "#finance-data"}
      growth:
        +group: growth
        +meta: {team: growth, slack: "#growth"}
      supply:
        +group: supply
        +meta: {team: supply, slack: "#supply-chain"}

seeds:
  shop:
    +group: data_platform
    +meta: {team: data_platform}
