{% macro pass_verdicts(walk, hits) %}
    {%- set nodes = walk['nodes'] %}
    {%- for flow, use, event, rule in hits %}
        {%- do nodes.update(datalineage.nodes_by_id(walk['lineage'], [flow['via'], flow['child']]))
            if flow['via'] not in nodes or flow['child'] not in nodes %}
        {%- do walk['named'].update({event['chain'][0]: true}) if use[0] != '*' %}
        {%- set verdict, reason = (rule['verdict'], rule['reason']) if use[5] else ('unknown', walk['rules']['uncertain']) %}
        {%- if verdict %}
            {%- set reason = reason.format(column=event['chain'][-1], table=nodes[flow['parent']]['label'], new=event['other_name']) %}
            {%- set reason = reason ~ ' (' ~ flow['note'] ~ ')' if flow['note'] else reason %}
            {%- do datalineage.note_judgement(walk['judgements'], flow['via'], [verdict, reason, flow['file'], use[4], event['chain']]) %}
            {%- do walk['reached'].update({(flow['parent'], flow['via']): true}) %}
            {%- do walk['direct'].update({flow['via']: true}) if event['direct'] %}
        {%- endif %}
    {%- endfor %}
{%- endmacro %}


{# The events that these hits make on the tables written. #}
{% macro following_events(walk, hits, is_mended) %}
    {%- set made = {} %}
    {%- for flow, use, event, rule in hits %}
        {%- set kind = rule['emits_if_mended'] if is_mended and event['kind'] in walk['rules']['reshaping']
            else rule['emits'] if use[2] in ('star', 'identity')
            else rule['emits_if_computed'] or rule['emits'] %}
        {%- if kind and use[5] and use[2] != 'mention' %}
            {%- set column, child = event['column'] if use[1] == '*' else use[1], walk['nodes'][flow['child']]['label'] %}
            {%- set following = {
                'kind': kind if column else 'rows', 'column': column or '', 'other_name': event['other_name'],
                'chain': event['chain'] + [child ~ '.' ~ column if column else child],
                'direct': column and event['direct'] and use[3] == 'star' and not is_mended,
            } %}
            {%- do made.setdefault(flow['child'], {}).setdefault((following['kind'], following['column'] | lower), following) %}
        {%- endif %}
    {%- endfor %}
    {{- return(made) }}
{%- endmacro %}


{# Keep the gravest, and of those the first in the file. #}
{% macro note_judgement(judgements, node_id, new) %}
    {%- set order, old = {'breaks': 0, 'unknown': 1, 'reshaped': 2, 'affected': 3}, judgements.get(node_id) %}
    {%- if not old or (order[new[0]], new[3] or 1000000000) < (order[old[0]], old[3] or 1000000000) %}
        {%- do judgements.update({node_id: new}) %}
    {%- endif %}
{%- endmacro %}
