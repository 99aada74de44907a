{# A model that spells out the table's name, and that the runtime has not seen as it is now, counts as a reader. #}
{% macro link_new_readers(lineage, published, origin, children) %}
    {%- set name, known = origin['relation'].split('.')[-1] | lower, children.get(origin['node_id'], []) %}
    {%- set dotted, quoted, suspects = '.' ~ name, '."' ~ name, [] %}
    {%- for node_id, node in graph.nodes.items() if dotted in node['raw_code'] | lower or quoted in node['raw_code'] | lower %}
        {%- do suspects.append(node_id) if node_id in lineage['resources'] and node_id != origin['node_id'] and node_id not in known %}
    {%- endfor %}
    {%- do datalineage.link_suspects(lineage, published, origin, children, suspects) if suspects %}
{%- endmacro %}


{% macro link_suspects(lineage, published, origin, children, suspects) %}
    {%- set schema, name = (origin['relation'] | lower).split('.')[-2:] %}
    {%- set pattern = '\\b(from|join)\\s+[^(,;\\n]*(\\}\\}|\\b' ~ modules.re.escape(schema) ~ ')["`]?[.]["`]?' ~ modules.re.escape(name) ~ '\\b' %}
    {%- set texts = datalineage.read_node_records(published, ['signature'], suspects) %}
    {%- set changed = datalineage.out_of_date(lineage, published, texts, suspects) %}
    {%- for node_id in suspects
        if (node_id in changed or ('signature', node_id) not in texts)
        and modules.re.search(pattern, lineage['resources'][node_id]['raw_code'] | lower) %}
        {%- for known in [children, lineage['children']] %}
            {%- do known.update({origin['node_id']: known.get(origin['node_id'], []) + [node_id]}) %}
        {%- endfor %}
    {%- endfor %}
{%- endmacro %}
