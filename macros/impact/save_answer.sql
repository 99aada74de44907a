{% macro obstacle_to_saving(place) %}
    {%- if not place %}{{ return("the package's models are disabled in this target") }}{% endif %}
    {%- set relations = [datalineage.backing(place, 'saved_impacts')]
        + ([datalineage.public(place, 'lineage_impact_results')] if 'lineage_impact_results' in place else []) %}
    {{- return(none if datalineage.lineage_can_write(relations) else 'this role cannot write to ' ~ relations[-1].schema ~ '.' ~ relations[-1].identifier) }}
{%- endmacro %}


{% macro save_answer(place, answer) %}
    {%- set saved = datalineage.backing(place, 'saved_impacts') %}
    {%- if not datalineage.existing(saved) %}
        {%- do datalineage.lineage_create_schema(saved) %}
        {%- do datalineage.create_backing_tables(place, ['saved_impacts']) %}
    {%- endif %}
    {%- set rows = [] %}
    {%- set add = rows.append %}
    {%- for node in answer['nodes'] %}{% do add((node.values() | list)[:-1]) %}{% endfor %}
    {%- set question %}{% for change in answer['changes'] %}{{ datalineage.change_phrase(change) }}{{ '; ' if not loop.last }}{% endfor %}{% endset %}
    {%- do datalineage.insert_rows(
        saved, datalineage.layout_of('saved_impacts'), {'columns': (answer['nodes'][0] | list)[:-1] if rows else [], 'rows': rows},
        {'analysis_id': invocation_id, 'analyzed_at': run_started_at.strftime('%Y-%m-%d %H:%M:%S.%f'),
            'changed_node_id': answer['changes'][0]['node_id'], 'question': question}) %}
    {%- do datalineage.refresh_public(place, ['lineage_impact_results'], "analysis_id = '" ~ invocation_id ~ "'") %}
{%- endmacro %}
