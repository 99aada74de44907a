{{ config(
    pre_hook=[{'sql': '{{ datalineage.load_graph() }}', 'transaction': false}, '{{ datalineage.clear_if_incremental() }}'],
    post_hook='{{ datalineage.grant_backing_tables() }}',
) }}

{{ datalineage.model_sql('lineage_sources') }}
