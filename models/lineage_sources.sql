{{ config(pre_hook=[
    {'sql': '{{ datalineage.load_graph() }}', 'transaction': false},
    '{{ datalineage.clear_if_incremental() }}',
]) }}

{{ datalineage.model_sql('lineage_sources') }}
