{# How each warehouse takes rows and text. Users' text stays text, except NUL, which most warehouses refuse. #}

{% macro lineage_statement_limit() %}
    {{ return(adapter.dispatch('lineage_statement_limit', 'datalineage')()) }}
{% endmacro %}

{# In characters, which may take four bytes each: BigQuery and Snowflake allow a megabyte. #}
{% macro default__lineage_statement_limit() %}{{ return(250000) }}{% endmacro %}
{% macro duckdb__lineage_statement_limit() %}{{ return(4000000) }}{% endmacro %}
{% macro postgres__lineage_statement_limit() %}{{ return(4000000) }}{% endmacro %}


{# A list of string literals. #}
{% macro lineage_literals(values) %}
    {{ return(adapter.dispatch('lineage_literals', 'datalineage')(values)) }}
{% endmacro %}

{% macro default__lineage_literals(values) %}
    {% set escaped = values | map('replace', '\x00', '') | map('replace', '\\', '\\\\') | map('replace', "'", "\\'")
        | map('replace', '\n', '\\n') | map('replace', '\r', '\\r') %}
    {{ return("'" ~ escaped | join("', '") ~ "'") }}
{% endmacro %}

{% macro standard_literals(values) %}
    {{ return("'" ~ values | map('replace', '\x00', '') | map('replace', "'", "''") | join("', '") ~ "'") }}
{% endmacro %}

{% macro duckdb__lineage_literals(values) %}{{ return(datalineage.standard_literals(values)) }}{% endmacro %}
{% macro postgres__lineage_literals(values) %}{{ return(datalineage.standard_literals(values)) }}{% endmacro %}
{% macro trino__lineage_literals(values) %}{{ return(datalineage.standard_literals(values)) }}{% endmacro %}
{% macro redshift__lineage_literals(values) %}{{ return(datalineage.default__lineage_literals(values)) }}{% endmacro %}


{# `rows` are lists in the order of `columns`, of which those that `layout` lacks are left out. #}
{% macro lineage_insert_sql(relation, layout, columns, rows, shared) %}
    insert into {{ relation }} ({{ (columns | select('in', layout) | list + shared | list) | join(', ') }})
    {{ adapter.dispatch('lineage_rows_sql', 'datalineage')(layout, columns, rows, shared) }}
{% endmacro %}

{% macro default__lineage_rows_sql(layout, columns, rows, shared) -%}
    {%- set literals = adapter.dispatch('lineage_literals', 'datalineage') -%}
    values
    {%- for row in rows %} (
        {%- for column, value in zip(columns + shared | list, row + shared.values() | list) if column in layout -%}
            {{ 'null' if value is none else 'cast(%s as %s)' % (literals([value | string]), layout[column]) }}{{ ', ' if not loop.last }}
        {%- endfor -%}
    ){{ ',' if not loop.last }}
    {%- endfor %}
{%- endmacro %}

{% macro redshift__lineage_rows_sql(layout, columns, rows, shared) -%}
    {{ datalineage.default__lineage_rows_sql(layout, columns, rows, shared) }}
{%- endmacro %}

{% macro duckdb__lineage_rows_sql(layout, columns, rows, shared) -%}
    select {{ datalineage.json_cells('cells[%d]', 1, layout, columns, shared) }}
    from (select unnest(from_json({{ datalineage.json_literal(rows) }}, '[["VARCHAR"]]')) as cells)
{%- endmacro %}

{% macro postgres__lineage_rows_sql(layout, columns, rows, shared) -%}
    select {{ datalineage.json_cells('cells ->> %d', 0, layout, columns, shared) }}
    from jsonb_array_elements({{ datalineage.json_literal(rows) }}) as loaded (cells)
{%- endmacro %}


{# One `tojson` for all rows is a hundred times faster than a macro call for each cell. #}
{% macro json_literal(rows) -%}
    '{{ tojson(rows) | replace('\\\\', '\\u005c') | replace('\\u0000', '') | replace("'", '\\u0027') }}'
{%- endmacro %}

{% macro json_cells(cell, first, layout, columns, shared) -%}
    {%- for column in columns -%}
        {%- if column in layout %}cast({{ cell % (loop.index0 + first) }} as {{ layout[column] }}), {% endif -%}
    {%- endfor -%}
    {%- for column, value in shared.items() -%}
        cast({{ datalineage.standard_literals([value]) }} as {{ layout[column] }}){{ ', ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}
