# One of every kind of node, and every convention both right and mistyped. Its own models are never built.
name: kinds
profile: kinds

models:
  datalineage:
    +schema: lineage
