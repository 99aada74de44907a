name: datalineage
version: "0.1.0"
require-dbt-version: [">=1.10.0", "<3.0.0"]

# The runtime prints its answers with the same macros as `lineage_impact`, so they ship inside it.
macro-paths: [macros, datalineage_py/datalineage/outputs/templates]

models:
  datalineage:
    +materialized: lineage_table
