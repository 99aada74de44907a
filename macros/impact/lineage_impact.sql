{% macro lineage_impact(
    table=none, column=none, rename=none, drop=none, retype=none, add=none, drop_table=false,
    format='text', boundary=false, depth=none, fail_on=none, save=true
) %}
    {%- if not execute %}{{ return('') }}{% endif %}
    {%- set question = datalineage.read_question(
        table, column, rename, drop, retype, add, format, depth, fail_on,
        {'drop_table': drop_table, 'boundary': boundary, 'save': save}, kwargs) %}

    {%- set own_place = datalineage.own_place() %}
    {%- set production_place = datalineage.production_place(own_place) if var('datalineage_read_from', none) else none %}
    {%- set published = datalineage.read_published(production_place or own_place, own_place) %}
    {%- set lineage = datalineage.assemble_lineage(published) %}
    {%- set answer, failed = datalineage.answer_question(question, lineage, published) %}

    {%- set save_place = own_place or production_place %}
    {%- set obstacle = datalineage.obstacle_to_saving(save_place) if question['save'] else none %}
    {%- set is_saved = question['save'] and not obstacle %}
    {%- if obstacle %}{% do answer['coverage']['notes'].append('This answer was not saved: ' ~ obstacle ~ '.') %}{% endif %}
    {%- do answer['coverage'].update({'analysis_id': invocation_id if is_saved else none}) %}

    {#- Printed first, so that a warehouse that refuses the rows cannot withhold the answer. #}
    {%- do print(tojson(answer) if question['format'] == 'json' else datalineage['impact_' ~ question['format']](answer)) %}
    {%- if is_saved %}{% do datalineage.save_answer(save_place, answer) %}{% endif %}
    {%- if failed %}
        {{- exceptions.raise_compiler_error('The impact reaches fail_on: ' ~ question['fail_on'] | join(', ') ~ '.') }}
    {%- endif %}
{%- endmacro %}
