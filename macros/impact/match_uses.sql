{#
    Each use in these flows that an event of its table touches, as [flow, use, event, rule].
    A use is [column, child column, kind, binding, line, certain, pattern, weight, group].
#}
{% macro match_uses(flows, events, rules) %}
    {% set hits = [] %}
    {% set add = hits.append %}
    {% for flow in flows if flow['parent'] in events %}
        {% set by_column = {} %}
        {% for (kind, column), event in events[flow['parent']].items() %}
            {% if kind not in rules['tables'] %}
                {% do by_column.setdefault(column, []).append(event) %}
            {% elif flow['parent'] != flow['via'] %}
                {% set unseen = flow['uses'] | selectattr(3, 'equalto', 'opaque') | list %}
                {% set lines = flow['uses'] | map(attribute=4) | select | list if kind == 'gone' else [] %}
                {% do add([flow, unseen[0], event, rules['columns']['values']['opaque']] if unseen and kind == 'rows'
                    else [flow, ['*', none, 'filter', 'name', lines | min if lines else none, flow['certain'], none, 1, 0], event, rules['tables'][kind]]) %}
            {% endif %}
        {% endfor %}
        {% for use in (flow['uses'] if by_column else []) if use[0] in by_column or use[0] == '*' %}
            {% for column in (by_column if use[0] == '*' else [use[0]]) if not use[6] or modules.re.match(use[6], column) %}
                {% for event in by_column[column] if use[3] in rules['columns'][event['kind']] %}
                    {% set rule = rules['columns'][event['kind']][use[3]] %}
                    {% do add([flow, use, event, rule]) if not (rule['needs_value'] and use[2] == 'mention') %}
                {% endfor %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return(datalineage.settle_groups(hits, rules) if hits and 'outlived' in rules else hits) }}
{% endmacro %}


{# Some uses hold or fail together, whichever tables they are of. #}
{% macro settle_groups(hits, rules) %}
    {% set widths, tables, settled = {}, {}, [] %}
    {% for flow, use, event, rule in hits if rule['width'] or use[7] > 1 or use[3] == 'star' %}
        {% do widths.update({(flow['child'], use[8]): widths.get((flow['child'], use[8]), 0) + rule['width'] * use[7]}) if rule['width']
            else tables.setdefault((flow['child'], event['kind'], event['column'] | lower, use[3], use[7]), {}).update({flow['parent']: true}) %}
    {% endfor %}
    {% if not widths and not tables %}{{ return(hits) }}{% endif %}
    {% for flow, use, event, rule in hits if not rule['width'] or widths[flow['child'], use[8]] != 0 %}
        {% set key = (flow['child'], event['kind'], event['column'] | lower, use[3], use[7]) %}
        {% set suppliers = tables[key] | length if key in tables else none %}
        {% do settled.append([flow, use, event,
            rule if suppliers is none
            else rules['columns'][event['kind']][rules['outlived']] if event['kind'] in ('renamed', 'dropped') and suppliers < use[7]
            else rules['duplicate'] if event['kind'] in ('added', 'renamed_to') and use[3] == 'star' and not use[8] and suppliers > 1
            else rule]) %}
    {% endfor %}
    {{ return(settled) }}
{% endmacro %}
