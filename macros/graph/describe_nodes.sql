{#
    dbt resources as nodes, with the columns of lineage_nodes first. The runtime's `describe` does the same.
    One loop for all of them, as a macro call costs more than describing a node.
#}
{% macro describe_nodes(resources, findings=none) %}
    {%- set nodes, groups, known_conventions = [], {}, {} %}
    {%- for group in (graph.get('groups') or {}).values() %}
        {%- do groups.update({group['name']: group}) %}
    {%- endfor %}
    {%- set absent = dict.fromkeys([
        'meta', 'source_meta', 'group', 'owner', 'access', 'version', 'latest_version', 'deprecation_date', 'maturity', 'type',
        'database', 'schema', 'relation_name', 'identifier', 'alias', 'source_name', 'description', 'original_file_path',
        'patch_path', 'language', 'loader', 'url', 'tags',
    ]) %}

    {%- for resource in resources %}
        {%- set r = dict(absent, **resource) %}
        {%- set config, kind = r['config'] or {}, r['resource_type'] %}
        {%- set materialized = config['materialized'] if 'materialized' in config else none %}
        {%- set metas = [r['source_meta'], r['meta'], config['meta'] if 'meta' in config else none] %}
        {%- set group = r['group'] or (config['group'] if 'group' in config else none) %}

        {#- Whole folders share their meta, so each distinct one is read once. #}
        {%- set key = [metas, group, r['owner'], kind == 'exposure'] | string %}
        {%- if key not in known_conventions %}
            {%- do known_conventions.update({key: datalineage.read_conventions(
                metas, groups.get(group), r['owner'], kind == 'exposure', findings is not none)}) %}
        {%- endif %}
        {%- set said = known_conventions[key] %}
        {%- for cause, remedy in said['mistakes'] %}
            {%- do findings.append([r['unique_id'], 'invalid_convention', cause, remedy, (r['patch_path'] or '').split('://')[-1] or r['original_file_path']]) %}
        {%- endfor %}

        {%- set is_public = r['access'] == 'public' %}
        {%- set has_contract = true if 'contract' in config and config['contract'] and config['contract']['enforced'] else false %}
        {%- set lifecycle = said['lifecycle'] or (
            'deprecated' if r['deprecation_date']
            else 'production' if r['maturity'] == 'high' or is_public or has_contract
            else 'experimental' if r['maturity'] == 'low'
            else 'unknown') %}
        {%- set criticality = said['criticality'] or (
            'critical' if said['is_external'] or (r['maturity'] == 'high' and r['type'] in ('dashboard', 'application', 'ml'))
            else 'high' if kind == 'exposure' or is_public
            else 'low' if lifecycle == 'deprecated'
            else 'medium') %}
        {#- Spark and ClickHouse have no databases, whatever dbt fills in. #}
        {%- set relation = (
                (r['database'] ~ '.' if r['database'] and (r['database'] != r['schema'] or (r['relation_name'] or '..').count('.') != 1) else '')
                ~ r['schema'] ~ '.' ~ (r['identifier'] or r['alias'] or r['name'])
            ) | replace('"', '') | replace('`', '')
            if r['schema'] and kind in ('model', 'source', 'seed', 'snapshot') and materialized != 'ephemeral' else none %}
        {%- set version = r['version'] | string if r['version'] is not none else none %}
        {%- set qualified = (r['source_name'] or r['package_name']) ~ '.' ~ r['name'] %}
        {%- set label = qualified if r['source_name'] else r['name'] ~ '.v' ~ version if version else r['name'] %}
        {%- set tags = r['tags'] or (config['tags'] if 'tags' in config else none) %}

        {%- do nodes.append({
            'node_id': r['unique_id'], 'name': r['name'], 'tool': 'dbt', 'resource_type': kind, 'relation': relation,
            'package_name': r['package_name'], 'description': r['description'] or none,
            'file': r['original_file_path'] or none, 'line': none, 'kind': said['kind'] or r['type'] or materialized,
            'language': r['language'], 'version': version, 'loader': r['loader'] or none, 'url': r['url'], 'schedule': none,
            'tags': tojson(tags | unique(case_sensitive=true) | sort(case_sensitive=true)) if tags else '[]',
            'owner': said['owner'], 'owner_email': said['owner_email'], 'team': said['team'], 'steward': said['steward'],
            'slack': said['slack'], 'criticality': criticality, 'lifecycle': lifecycle, 'is_public': is_public,
            'is_external': said['is_external'], 'has_contract': has_contract,
            'owners': said['owners'], 'owner_source': said['owner_source'], 'label': label, 'aliases': [qualified, label],
            'superseded': version is not none and version != r['latest_version'] | string,
        }) %}
    {%- endfor %}
    {{- return(nodes) }}
{%- endmacro %}
