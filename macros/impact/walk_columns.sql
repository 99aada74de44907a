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
    {%- set rules, events, judgements = walk['rules'], walk['events'], walk['judgements'] %}
    {%- set is_twin = via_id in walk['roots'] and walk['nodes'][via_id]['resource_type'] == 'source' %}
    {%- set flows = [] if is_twin else walk['into'][via_id] | rejectattr('parent', 'equalto', via_id) | sort(attribute='position') %}
    {%- set hits = datalineage.match_uses(flows, events, rules) %}
    {%- do datalineage.pass_verdicts(walk, hits) %}
    {%- set made = datalineage.following_events(walk, hits, false) if hits else {} %}

    {#- What it demands of itself, such as a contract, is held against the columns that it would have. #}
    {%- do datalineage.wake_readers(walk, via_id, {}) if via_id in made and via_id not in walk['out'] %}
    {%- set demands = walk['out'].get(via_id, []) | selectattr('via', 'equalto', via_id) | list %}
    {%- do datalineage.judge_own_demands(walk, via_id, demands, made) if demands %}
    {%- set is_broken = via_id in judgements and judgements[via_id][0] == 'breaks' %}

    {%- set grown = {} %}
    {%- for table_id, new_events in (datalineage.following_events(walk, hits, true) if is_broken else made).items() %}
        {%- set known = events.setdefault(table_id, {}) %}
        {%- for key, event in new_events.items() if key not in known %}
            {%- do known.update({key: event}) %}
            {%- do grown.update({table_id: true}) %}
            {%- do datalineage.judge_written(walk, via_id, table_id, event) if table_id != via_id %}
        {%- endfor %}
    {%- endfor %}
    {{- return(grown) }}
{%- endmacro %}


{% macro judge_own_demands(walk, via_id, demands, made) %}
    {%- set own = dict(walk['events'].get(via_id, {}).items() | list + made.get(via_id, {}).items() | list) %}
    {%- for flow, use, event, rule in datalineage.match_uses(demands, {via_id: own}, walk['rules']) %}
        {%- set is_sure_break = rule['verdict'] == 'breaks' and use[5] and not rule['carried_only'] %}
        {%- set is_users_own = event['chain'] | length == 1 %}
        {%- do datalineage.pass_verdicts(walk, [[flow, use, event, rule]])
            if is_sure_break or (rule['verdict'] in ('breaks', 'unknown') and not is_users_own) %}
        {#- The changed table is listed only if it surely breaks. #}
        {%- do walk['doubts'].update({"The table's own code may need " ~ event['chain'][0] ~ ', ' ~ (flow['note'] or 'in its SQL') ~ '.': true})
            if is_users_own and rule['verdict'] == 'breaks' and not use[5] %}
    {%- endfor %}
{%- endmacro %}


{% macro judge_written(walk, via_id, table_id, event) %}
    {%- set verdict, what = ('reshaped', 'columns') if event['kind'] in walk['rules']['reshaping'] else ('affected', 'values') %}
    {%- set reason = 'is written by ' ~ walk['nodes'][via_id]['name'] ~ ', which changes its ' ~ what %}
    {%- do datalineage.note_judgement(walk['judgements'], table_id, [verdict, reason, none, none, event['chain']]) %}
{%- endmacro %}
