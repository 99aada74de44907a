functions:
  - name: doubled
    arguments: [{name: n, data_type: integer}]
    returns: {data_type: integer}
