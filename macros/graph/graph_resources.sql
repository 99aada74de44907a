{# All that belongs in the lineage, by id: not this package, a disabled test, or a hook that reads nothing. #}
{% macro graph_resources() %}
    {%- set found = [] %}
    {%- for kind in ['sources', 'nodes', 'functions', 'semantic_models', 'metrics', 'saved_queries', 'exposures', 'unit_tests'] %}
        {%- do found.extend((graph.get(kind) or {}).values() | rejectattr('package_name', 'equalto', 'datalineage')) %}
    {%- endfor %}
    {%- set resources = dict(zip(found | map(attribute='unique_id') | list, found)) %}
    {%- for node in graph.nodes.values() if node['resource_type'] in ('operation', 'test')
        and (not node['config']['enabled'] or (node['resource_type'] == 'operation' and not node['depends_on']['nodes'])) %}
        {%- do resources.pop(node['unique_id'], none) %}
    {%- endfor %}
    {{- return(resources) }}
{%- endmacro %}


{# Each parent's children. A parent that is missing from `resources` is another project's, and gets a stand-in there. #}
{% macro graph_children(resources) %}
    {%- set children = {} %}
    {%- for node_id, resource in resources.items() if 'depends_on' in resource and 'nodes' in resource['depends_on'] %}
        {%- for parent_id in resource['depends_on']['nodes'] | unique(case_sensitive=true) %}
            {%- do children[parent_id].append(node_id) if parent_id in children else children.update({parent_id: [node_id]}) %}
        {%- endfor %}
    {%- endfor %}
    {%- for node_id in children | reject('in', resources) | list %}
        {%- set parts = node_id.split('.') %}
        {%- do children.pop(node_id) if parts[1] == 'datalineage' else resources.update({node_id: {
            'unique_id': node_id, 'name': parts[2:] | join('.'), 'resource_type': parts[0], 'package_name': parts[1], 'config': {},
        }}) %}
    {%- endfor %}
    {{- return(children) }}
{%- endmacro %}


{# Pairs of a table and a source that is the same table. #}
{% macro same_tables(resources) %}
    {%- set built = graph.nodes.values() | selectattr('resource_type', 'in', ['model', 'seed', 'snapshot']) | list %}
    {%- set sources = graph.sources.values() | list %}
    {%- set source_names = sources | map(attribute='identifier') | map('lower') | list %}
    {%- set names = set(source_names) %}
    {%- set namesakes = [] %}
    {%- for table in built if table['alias'] | lower in names and table['unique_id'] in resources %}
        {%- do namesakes.append(table) %}
    {%- endfor %}
    {{- return(datalineage.pair_by_relation(namesakes, sources) if namesakes or names | length < source_names | length else []) }}
{%- endmacro %}


{% macro pair_by_relation(namesakes, sources) %}
    {%- set originals, pairs = {}, [] %}
    {%- set tables = namesakes | sort(attribute='unique_id', case_sensitive=true) + sources | sort(attribute='unique_id', case_sensitive=true) %}
    {%- for node in datalineage.describe_nodes(tables) if node['relation'] %}
        {%- set original = originals.setdefault(node['relation'] | lower, node['node_id']) %}
        {%- if node['resource_type'] == 'source' and original != node['node_id'] %}
            {%- do pairs.append([original, node['node_id']]) %}
        {%- endif %}
    {%- endfor %}
    {{- return(pairs) }}
{%- endmacro %}
