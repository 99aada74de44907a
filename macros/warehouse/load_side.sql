{% macro create_backing_tables(place, names) %}
    {% set statements = [] %}
    {% for name in names %}
        {% set statement -%}
            create table if not exists {{ datalineage.backing(place, name) }} (
                {%- for column, type in datalineage.layout_of(name).items() %}{{ column }} {{ type }}{{ ', ' if not loop.last }}{% endfor -%}
            )
        {%- endset %}
        {% do statements.append(statement) %}
    {% endfor %}
    {% do datalineage.lineage_run_ddl(statements) %}
{% endmacro %}


{#
    Replace some sources' rows on one side, `graph` or `runtime`. `tables` holds each table's `columns` and `rows`.

    Rows go in under a new publish_id, which readers ignore until the sources table names it. So a reader never sees
    half a load, a killed one changes nothing, and of two at once the later id wins whole.
#}
{% macro load_side(place, side, tables, shared={}) %}
    {% set sources = datalineage.backing(place, side ~ '_sources') %}
    {% set latest = run_query('select max(publish_id) as latest_id, max(format_version) as latest_format from ' ~ sources)[0] %}
    {% do datalineage.check_format_version(latest[1] | int, sources) %}
    {% set publish_id = 'p%010d' % ((latest[0] or 'p0')[1:11] | int + 1) ~ invocation_id | replace('-', '') %}
    {% set shared = dict(shared, publish_id=publish_id) %}

    {% for name, table in tables.items() if name != 'sources' and table['rows'] %}
        {% do datalineage.insert_rows(datalineage.backing(place, side ~ '_' ~ name), datalineage.layout_of(side ~ '_' ~ name), table, shared) %}
    {% endfor %}

    {% set statements = [datalineage.lineage_insert_sql(
        sources, datalineage.layout_of(side ~ '_sources'), tables['sources']['columns'], tables['sources']['rows'], shared)] %}
    {% for name in tables %}
        {% set relation = datalineage.backing(place, side ~ '_' ~ name) %}
        {% set statement -%}
            delete from {{ relation }} as loaded where exists (
                select 1 from {{ sources }} as newer where newer.source_id = loaded.source_id and newer.publish_id > loaded.publish_id
            )
        {%- endset %}
        {% do statements.append(statement) %}
    {% endfor %}
    {% do datalineage.lineage_run_atomically(statements) %}
{% endmacro %}


{# `shared` holds the columns that have one value in all rows. #}
{% macro insert_rows(relation, layout, table, shared) %}
    {% set limit = datalineage.lineage_statement_limit() %}
    {% set rows = table['rows'] %}
    {# A guess from the first rows, which is then checked against each statement's real length. #}
    {% set per_statement = [(limit * 0.7 * ([rows | length, 50] | min) / (tojson(rows[:50]) | length)) | int, 1] | max %}
    {% for start in range(0, rows | length, per_statement) %}
        {% do datalineage.insert_within_limit(relation, layout, table['columns'], rows[start:start + per_statement], shared, limit) %}
    {% endfor %}
{% endmacro %}


{% macro insert_within_limit(relation, layout, columns, rows, shared, limit) %}
    {% set sql = datalineage.lineage_insert_sql(relation, layout, columns, rows, shared) %}
    {% if sql | length <= limit or rows | length == 1 %}
        {% do datalineage.lineage_run_alone(sql) %}
    {% else %}
        {% for half in [rows[:rows | length // 2], rows[rows | length // 2:]] %}
            {% do datalineage.insert_within_limit(relation, layout, columns, half, shared, limit) %}
        {% endfor %}
    {% endif %}
{% endmacro %}
