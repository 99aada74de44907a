{#
    The flows out of one table: the published ones of code that has not changed since, and for every other reader
    what dbt's graph tells, which is nothing of columns unless an exposure declares them.
#}
{% macro flows_from(walk, table_id) %}
    {%- set lineage, changed = walk['lineage'], walk['changed'] %}
    {%- set resources, flows, covered = lineage['resources'], [], {} %}
    {%- for flow in fromjson(walk['texts'].get(('flow', table_id), '[]'))
        if (flow['via'] not in changed or flow['via'] == table_id) and (flow['via'] in resources or flow['via'] in lineage['others']) %}
        {%- do flows.append(flow) %}
        {%- do covered.update({flow['via']: true}) %}
    {%- endfor %}

    {%- for child_id in lineage['children'].get(table_id, []) if child_id not in covered and (table_id, child_id) not in lineage['writes'] %}
        {%- do flows.append(datalineage.flow_in_graph(resources, table_id, child_id, child_id in changed)) %}
    {%- endfor %}
    {{- return(flows) }}
{%- endmacro %}


{% macro flow_in_graph(resources, table_id, child_id, is_changed) %}
    {%- set child = resources.get(child_id, {}) %}
    {%- set declared = datalineage.exposure_columns(child, resources, []).get(table_id) if child.get('resource_type') == 'exposure' else none %}
    {%- set uses = [['*', none, 'opaque', 'opaque', none, true, none, 1, 0, 0]] if declared is none else [] %}
    {%- for name in declared or [] %}{% do uses.append([name | lower, none, 'identity', 'name', none, true, none, 1, 0, 0]) %}{% endfor %}
    {{- return({
        'parent': table_id, 'child': child_id, 'via': child_id, 'file': child.get('original_file_path'), 'certain': true,
        'rank': 1000000000, 'position': 0, 'uses': uses,
        'note': 'declared in meta.columns' if declared is not none
            else 'its code has changed since its lineage was published' if is_changed
            else 'no column lineage is published for it',
    }) }}
{%- endmacro %}


{# Without the runtime's rules there are only unseen readers, and exposures that declare their columns. #}
{% macro table_level_rules() %}
    {%- set blank = {'emits': none, 'emits_if_mended': none, 'emits_if_computed': none, 'width': 0, 'needs_value': false, 'carried_only': false} %}
    {%- set opaque = dict(blank, verdict='unknown', reason='reads {table} in a way that cannot be seen') %}
    {%- set columns = {'renamed_to': {'opaque': opaque}, 'added': {'opaque': opaque}} %}
    {%- for event, verdict, reason in [
        ('renamed', 'breaks', 'names {column}, which is renamed to {new}'),
        ('dropped', 'breaks', 'names {column}, which is dropped'),
        ('retyped', 'affected', 'uses {column}, whose type changes'),
        ('values', 'affected', 'uses {column}, whose values change'),
    ] %}
        {%- do columns.update({event: {'opaque': opaque, 'name': dict(blank, verdict=verdict, reason=reason)}}) %}
    {%- endfor %}
    {{- return({'columns': columns, 'tables': {'gone': dict(blank, verdict='breaks', reason='uses {table}, which is dropped')}, 'reshaping': []}) }}
{%- endmacro %}
