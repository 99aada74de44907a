{#
    Carry the events through the flows, and judge each node that they reach, under the runtime's published rules.
    The runtime's analysis/walk.py is the same walk. A judgement is [verdict, reason, file, line, chain].
#}
{% macro walk_columns(walk) %}
    {%- set pending = {} %}
    {%- for root in walk['events'] | list %}{% do datalineage.wake_readers(walk, root, pending) %}{% endfor %}
    {#- In rank order, so that a node has heard from all its parents. Only a cycle brings one back. #}
    {%- for _ in range(100000) %}
        {%- if not pending %}{{ return(none) }}{% endif %}
        {%- set next = pending | min(case_sensitive=true) %}
        {%- do pending.pop(next) %}
        {%- for table_id in datalineage.judge(walk, next[1]) %}{% do datalineage.wake_readers(walk, table_id, pending) %}{% endfor %}
    {%- endfor %}
    {{- exceptions.raise_compiler_error('The change reaches more nodes than this macro can walk. Use `datalineage impact`.') }}
{%- endmacro %}


{% macro wake_readers(walk, table_id, pending) %}
    {%- if table_id not in walk['out'] %}
        {%- do walk['out'].update({table_id: datalineage.flows_from(walk, table_id)}) %}
        {%- for flow in walk['out'][table_id] %}{% do walk['into'].setdefault(flow['via'], []).append(flow) %}{% endfor %}
    {%- endif %}
    {%- for flow in walk['out'][table_id] if flow['via'] != table_id or table_id in walk['roots'] %}
        {%- do pending.update({(flow['rank'], flow['via']): true}) %}
    {%- endfor %}
{%- endmacro %}


{# Returns the tables that have new events. #}
{% macro judge(walk, via_id) %}
    {%- set rules, events, judgements, made = walk['rules'], walk['events'], walk['judgements'], {} %}
    {%- set is_twin = via_id in walk['roots'] and walk['nodes'][via_id]['resource_type'] == 'source' %}
    {%- set flows = [] if is_twin else walk['into'][via_id] | rejectattr('parent', 'equalto', via_id) | sort(attribute='position') %}
    {%- set hits = datalineage.match_uses(flows, events, rules) %}
    {%- if hits %}{% do datalineage.apply_hits(walk, hits, made) %}{% endif %}

    {#- What it demands of itself, such as a contract, is held against the columns that it would have. #}
    {%- if via_id in made or via_id in events %}
        {%- do datalineage.wake_readers(walk, via_id, {}) if via_id not in walk['out'] %}
        {%- set demands = walk['out'][via_id] | selectattr('via', 'equalto', via_id) | list %}
        {%- set own = {via_id: dict(events.get(via_id, {}).items() | list + made.get(via_id, {}).items() | list)} if demands else none %}
        {%- for hit in (datalineage.match_uses(demands, own, rules) if demands else [])
            if hit[3]['verdict'] in ('breaks', 'unknown')
            and not (hit[2]['chain'] | length == 1 and (hit[3]['carried_only'] or not hit[1][5] or hit[3]['verdict'] == 'unknown')) %}
            {%- do datalineage.apply_hits(walk, [hit], {}) %}
        {%- endfor %}
    {%- endif %}

    {%- set is_broken = via_id in judgements and judgements[via_id][0] == 'breaks' %}
    {%- set grown = {} %}
    {%- for table_id, new_events in made.items() %}
        {%- set known = events.setdefault(table_id, {}) %}
        {%- for (kind, column), event in new_events.items() %}
            {%- set kept = rules['mended'][kind] if is_broken and kind in rules['mended'] else kind %}
            {%- if kept and (kept, column) not in known %}
                {%- do known.update({(kept, column): dict(event, kind=kept, direct=false) if is_broken else event}) %}
                {%- do grown.update({table_id: true}) %}
                {%- if table_id != via_id %}
                    {%- set verdict, what = ('reshaped', 'columns') if kept in rules['mended'] else ('affected', 'values') %}
                    {%- do datalineage.note_judgement(judgements, table_id,
                        [verdict, 'is written by ' ~ walk['nodes'][via_id]['name'] ~ ', which changes its ' ~ what, none, none, event['chain']]) %}
                {%- endif %}
            {%- endif %}
        {%- endfor %}
    {%- endfor %}
    {{- return(grown) }}
{%- endmacro %}


{% macro apply_hits(walk, hits, made) %}
    {%- set nodes = walk['nodes'] %}
    {%- for flow, use, event, rule in hits %}
        {%- set column, child_column, kind, binding, line, certain = use[:6] %}
        {%- if flow['via'] not in nodes or flow['child'] not in nodes %}
            {%- do nodes.update(datalineage.nodes_by_id(walk['lineage'], [flow['via'], flow['child']])) %}
        {%- endif %}
        {%- do walk['named'].update({event['chain'][0]: true}) if column != '*' %}
        {%- set verdict, reason = (rule['verdict'], rule['reason']) if certain else ('unknown', walk['rules']['uncertain']) %}
        {%- if verdict %}
            {%- set reason = reason.format(column=event['chain'][-1], table=nodes[flow['parent']]['label'], new=event['other_name']) %}
            {%- set judgement = [verdict, reason ~ (' (' ~ flow['note'] ~ ')' if flow['note'] else ''), flow['file'], line, event['chain']] %}
            {%- do datalineage.note_judgement(walk['judgements'], flow['via'], judgement) if flow['via'] in walk['judgements']
                else walk['judgements'].update({flow['via']: judgement}) %}
            {%- do walk['reached'].update({(flow['parent'], flow['via']): true}) %}
            {%- do walk['direct'].update({flow['via']: true}) if event['direct'] %}
        {%- endif %}
        {%- if rule['emits'] and certain and kind != 'mention' %}
            {%- set name, child = event['column'] if child_column == '*' else child_column, nodes[flow['child']]['label'] %}
            {%- set following = {'kind': 'rows', 'column': '', 'other_name': none, 'chain': event['chain'] + [child], 'direct': false} if name is none
                else {
                    'kind': rule['emits'] if kind in ('star', 'identity') else rule['emits_if_computed'] or rule['emits'],
                    'column': name, 'other_name': event['other_name'], 'chain': event['chain'] + [child ~ '.' ~ name],
                    'direct': event['direct'] and binding == 'star',
                } %}
            {%- do made.setdefault(flow['child'], {}).setdefault((following['kind'], following['column'] | lower), following) %}
        {%- endif %}
    {%- endfor %}
{%- endmacro %}


{# Keep the gravest, and of those the first in the file. #}
{% macro note_judgement(judgements, node_id, new) %}
    {%- set order, old = {'breaks': 0, 'unknown': 1, 'reshaped': 2, 'affected': 3}, judgements.get(node_id) %}
    {%- if not old or (order[new[0]], new[3] or 1000000000) < (order[old[0]], old[3] or 1000000000) %}
        {%- do judgements.update({node_id: new}) %}
    {%- endif %}
{%- endmacro %}
