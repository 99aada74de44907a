{#
    Each use in these flows that an event of its table touches, as [flow, use, event, rule].
    A use is [column, child column, kind, binding, line, certain, pattern, quorum, weight, group].
#}
{% macro match_uses(flows, events, rules) %}
    {%- set hits = [] %}
    {%- set add = hits.append %}
    {%- for flow in flows if flow['parent'] in events %}
        {%- set by_column = {} %}
        {%- for (kind, column), event in events[flow['parent']].items() %}
            {%- if kind not in rules['tables'] %}
                {#- An alias given by position hides a column's new name as it hid the old one. #}
                {%- do by_column.setdefault(column, []).append(event) if kind != 'renamed_to'
                    or event['other_name'] | lower not in flow['uses'] | selectattr(3, 'equalto', 'ordinal') | map('first') | list %}
            {%- elif flow['parent'] != flow['via'] %}
                {%- do add(datalineage.whole_table_hit(flow, event, rules)) %}
            {%- endif %}
        {%- endfor %}
        {%- for use in (flow['uses'] if by_column else []) if use[0] in by_column or use[0] == '*' %}
            {%- for column in (by_column if use[0] == '*' else [use[0]]) if not use[6] or modules.re.match(use[6], column) %}
                {%- for event in by_column[column] if use[3] in rules['columns'][event['kind']] %}
                    {%- set rule = rules['columns'][event['kind']][use[3]] %}
                    {%- do add([flow, use, event, rule]) if not (rule['needs_value'] and use[2] == 'mention') %}
                {%- endfor %}
            {%- endfor %}
        {%- endfor %}
    {%- endfor %}
    {%- set stars = hits | selectattr('1.3', 'equalto', 'star') | map(attribute='0.parent') | unique | list %}
    {%- set are_grouped = stars | length > 1 or hits | selectattr('3.width') | list or hits | selectattr('1.7', 'greaterthan', 1) | list %}
    {{- return(datalineage.settle_groups(hits, rules) if are_grouped else hits) }}
{%- endmacro %}


{% macro whole_table_hit(flow, event, rules) %}
    {%- set unseen = flow['uses'] | selectattr(3, 'equalto', 'opaque') | list %}
    {%- if unseen and event['kind'] == 'rows' %}{{ return([flow, unseen[0], event, rules['columns']['values']['opaque']]) }}{% endif %}
    {%- set lines = flow['uses'] | map(attribute=4) | select | list if event['kind'] == 'gone' else [] %}
    {%- set use = ['*', none, 'filter', 'name', lines | min if lines else none, flow['certain'], none, 1, 0, 0] %}
    {{- return([flow, use, event, rules['tables'][event['kind']]]) }}
{%- endmacro %}


{# Some uses hold or fail together, whichever tables they are of. #}
{% macro settle_groups(hits, rules) %}
    {%- set keys, tables, widths, settled = [], {}, {}, [] %}
    {%- for flow, use, event, rule in hits %}
        {%- do keys.append((flow['child'], event['kind'], event['column'] | lower, use[3], use[7], use[9])) %}
        {%- do tables.setdefault(keys[-1], {}).update({flow['parent']: true}) %}
    {%- endfor %}
    {%- for (flow, use, event, rule), key in zip(hits, keys) %}
        {%- set suppliers = tables[key] | length %}
        {%- if event['kind'] in ('renamed', 'dropped') and suppliers < use[7] %}
            {%- do settled.append([flow, use, event, rules['columns'][event['kind']][rules['outlived']]]) if not rule['width'] %}
        {%- else %}
            {%- set share = rule['width'] * use[8] / (1 if use[7] == 1 else suppliers) %}
            {%- do widths.update({(flow['child'], use[9]): widths.get((flow['child'], use[9]), 0) + share}) if share %}
            {%- set is_duplicate = event['kind'] in ('added', 'renamed_to') and use[3] == 'star' and use[7] == 1 and suppliers > 1 %}
            {%- do settled.append([flow, use, event, rules['duplicate'] if is_duplicate else rule]) %}
        {%- endif %}
    {%- endfor %}
    {%- set kept = [] %}
    {%- for hit in settled if not hit[3]['width'] or widths[hit[0]['child'], hit[1][9]] | round(3) %}{% do kept.append(hit) %}{% endfor %}
    {{- return(kept) }}
{%- endmacro %}
