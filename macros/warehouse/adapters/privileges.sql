{# Whether this connection may fill these tables, making them if need be. Jinja cannot catch the error of trying. #}
{% macro lineage_can_write(relations) %}
    {{ return(adapter.dispatch('lineage_can_write', 'datalineage')(relations)) }}
{% endmacro %}

{% macro default__lineage_can_write(relations) %}{{ return(true) }}{% endmacro %}
{% macro redshift__lineage_can_write(relations) %}{{ return(true) }}{% endmacro %}

{% macro duckdb__lineage_can_write(relations) %}
    {% set query %}
        select count(*) from duckdb_databases()
        where lower(database_name) = lower({{ datalineage.lineage_literals([relations[0].database]) }}) and not readonly
    {% endset %}
    {{ return(run_query(query)[0][0] > 0) }}
{% endmacro %}

{% macro postgres__lineage_can_write(relations) %}
    {% set query %}
        select current_setting('transaction_read_only') = 'off'
        {%- for relation in relations %}
            {%- set schema = datalineage.lineage_literals([relation.schema]) %}
            and coalesce(
                (
                    select has_schema_privilege(n.oid, 'usage') and (c.relkind = 'v' or (
                        has_table_privilege(c.oid, 'select') and has_table_privilege(c.oid, 'insert') and has_table_privilege(c.oid, 'delete')
                    ))
                    from pg_class as c inner join pg_namespace as n on n.oid = c.relnamespace
                    where n.nspname = {{ schema }} and c.relname = {{ datalineage.lineage_literals([relation.identifier]) }}
                ),
                (select has_schema_privilege(oid, 'create') and has_schema_privilege(oid, 'usage') from pg_namespace where nspname = {{ schema }}),
                has_database_privilege(current_database(), 'create')
            )
        {%- endfor %} as can_write
    {% endset %}
    {{ return(run_query(query)[0][0]) }}
{% endmacro %}
