snapshots:
  - name: people_history
    relation: ref('people')
    config: {schema: history, unique_key: id, strategy: check, check_cols: [region]}
