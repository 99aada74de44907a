{# How each warehouse runs statements. Several go in one string, as separate calls leave a table empty after a failure. #}

{% macro lineage_run_atomically(statements) %}
    {{ return(adapter.dispatch('lineage_run_atomically', 'datalineage')(statements)) }}
{% endmacro %}

{% macro default__lineage_run_atomically(statements) %}
    {% do adapter.execute('begin;\n' ~ statements | join(';\n') ~ ';\ncommit') %}
{% endmacro %}

{# Some versions of dbt-duckdb leave a transaction open after listing tables, and DuckDB refuses a second `begin`. #}
{% macro duckdb__lineage_run_atomically(statements) %}
    {% do adapter.execute('select 1', auto_begin=true) %}
    {% do adapter.commit() %}
    {% do datalineage.default__lineage_run_atomically(statements) %}
{% endmacro %}

{# Without the lock, two writers each delete the old rows and both insert their own. #}
{% macro postgres__lineage_run_atomically(statements) %}
    {% do datalineage.default__lineage_run_atomically(["select pg_advisory_xact_lock(hashtext('datalineage'))"] + statements) %}
{% endmacro %}

{% macro redshift__lineage_run_atomically(statements) %}
    {% do datalineage.default__lineage_run_atomically(statements) %}
{% endmacro %}


{# One statement, committed. #}
{% macro lineage_run_alone(sql) %}
    {{ return(adapter.dispatch('lineage_run_alone', 'datalineage')(sql)) }}
{% endmacro %}

{% macro default__lineage_run_alone(sql) %}
    {% do adapter.execute(sql) %}
{% endmacro %}

{% macro postgres__lineage_run_alone(sql) %}
    {% do datalineage.default__lineage_run_atomically([sql]) %}
{% endmacro %}


{% macro lineage_run_ddl(statements) %}
    {{ return(adapter.dispatch('lineage_run_ddl', 'datalineage')(statements)) }}
{% endmacro %}

{% macro default__lineage_run_ddl(statements) %}
    {% for sql in statements %}{% do adapter.execute(sql) %}{% endfor %}
{% endmacro %}

{% macro duckdb__lineage_run_ddl(statements) %}
    {% do datalineage.lineage_run_atomically(statements) %}
{% endmacro %}

{# Two `create ... if not exists` at once fail on Postgres, unless they take turns. #}
{% macro postgres__lineage_run_ddl(statements) %}
    {% do datalineage.lineage_run_atomically(statements) %}
{% endmacro %}


{% macro lineage_create_schema(relation) %}
    {{ return(adapter.dispatch('lineage_create_schema', 'datalineage')(relation)) }}
{% endmacro %}

{% macro default__lineage_create_schema(relation) %}
    {% if not adapter.check_schema_exists(relation.database, relation.schema) %}{% do adapter.create_schema(relation) %}{% endif %}
{% endmacro %}

{% macro postgres__lineage_create_schema(relation) %}
    {% if not adapter.check_schema_exists(relation.database, relation.schema) %}
        {% do datalineage.lineage_run_ddl(['create schema if not exists ' ~ relation.without_identifier().include(database=false)]) %}
    {% endif %}
{% endmacro %}


{# A table for one command's own use. Returns its name. #}
{% macro lineage_create_scratch(relation, select) %}
    {{ return(adapter.dispatch('lineage_create_scratch', 'datalineage')(relation, select)) }}
{% endmacro %}

{% macro default__lineage_create_scratch(relation, select) %}
    {% do adapter.execute('create table ' ~ relation ~ ' as ' ~ select) %}
    {{ return(relation | string) }}
{% endmacro %}

{% macro duckdb__lineage_create_scratch(relation, select) %}
    {% do adapter.execute('create temporary table ' ~ adapter.quote(relation.identifier) ~ ' as ' ~ select) %}
    {{ return(adapter.quote(relation.identifier)) }}
{% endmacro %}

{% macro postgres__lineage_create_scratch(relation, select) %}
    {% set name = adapter.quote(relation.identifier) %}
    {% do datalineage.lineage_run_alone('create temporary table ' ~ name ~ ' as ' ~ select ~ '; analyze ' ~ name) %}
    {{ return(name) }}
{% endmacro %}
