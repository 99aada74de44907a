{# Of these nodes, the dbt ones whose code is not what the runtime published its lineage for. #}
{% macro out_of_date(lineage, published, texts, node_ids) %}
    {%- set resources, changed = lineage['resources'], {} %}
    {%- if 'dbt://' ~ project_name not in published['sources'] %}{{ return(changed) }}{% endif %}
    {%- set rules = published['records']['rules'][0] %}
    {%- set settings, fields = set(rules['watched_settings']), set(rules['watched_fields']) %}
    {%- set published_macros, macro_changed = dict(published['records'].get('macro', [])), {} %}

    {%- set own_ids = node_ids | select('in', resources) | reject('in', lineage['others']) | list %}
    {%- set listed = [] %}
    {%- set add = listed.append %}
    {%- for node_id in own_ids %}{% do add(texts['signature', node_id] if ('signature', node_id) in texts else '[null]') %}{% endfor %}

    {%- for node_id, signatures in zip(own_ids, fromjson('[' ~ listed | join(',') ~ ']')) if 'original_file_path' in resources[node_id] %}
        {%- set resource, then = resources[node_id], signatures[0] %}
        {%- set kind, config = resource['resource_type'], resource['config'] or {} %}
        {%- set state = namespace(differs=then is none
            or (resource['checksum'] if 'checksum' in resource else none) != then['checksum']
            or ('depends_on' in resource and 'nodes' in resource['depends_on'] and resource['depends_on']['nodes'] != then['parents'])
            or ('materialized' in config and config['materialized'] == 'incremental') != then['incremental']
            or (kind == 'exposure' and datalineage.declared_columns(resource) != then['columns'])) %}
        {%- if not state.differs %}
            {%- for key in settings.intersection(config).union(then['config']) if key in then['config'] or config[key] %}
                {%- if key not in config or key not in then['config'] or config[key] != then['config'][key] %}{% set state.differs = true %}{% endif %}
            {%- endfor %}
            {%- for key in (fields if kind not in ('model', 'test') else []) if (resource.get(key) or none) != then['fields'].get(key) %}
                {%- set state.differs = true %}
            {%- endfor %}
            {%- for name in then['vars'] if var(name, none) != then['vars'][name] %}{% set state.differs = true %}{% endfor %}
            {%- for macro_id in then['macros'] %}
                {%- if macro_id not in macro_changed %}
                    {%- do macro_changed.update({macro_id: datalineage.macro_differs(macro_id, published_macros.get(macro_id))}) %}
                {%- endif %}
                {%- if macro_changed[macro_id] %}{% set state.differs = true %}{% endif %}
            {%- endfor %}
        {%- endif %}
        {%- do changed.update({node_id: true}) if state.differs %}
    {%- endfor %}
    {{- return(changed) }}
{%- endmacro %}


{# `graph` has no macros, but each callable in dbt's context keeps its source. #}
{% macro macro_differs(macro_id, checksum) %}
    {%- set parts = macro_id.split('.') %}
    {%- set callable = (context.get(parts[1]) or {}).get(parts[2]) %}
    {{- return(not callable or local_md5(callable.macro.macro_sql) != checksum) }}
{%- endmacro %}
