{% macro declared_columns(exposure) %}
    {%- set meta = dict(exposure.get('meta') or {}, **((exposure.get('config') or {}).get('meta') or {})) %}
    {{- return(meta.get('columns')) }}
{%- endmacro %}


{# An exposure's meta.columns, by the id of each parent for which it is sound. #}
{% macro exposure_columns(exposure, resources, findings) %}
    {%- set declared = datalineage.declared_columns(exposure) %}
    {%- if not declared %}{{ return({}) }}{% endif %}
    {%- set parents, columns, mistakes = [], {}, [] %}
    {%- for parent_id in exposure['depends_on']['nodes'] if parent_id in resources %}
        {%- do parents.append(resources[parent_id]) %}
    {%- endfor %}
    {%- set parents = datalineage.describe_nodes(parents) %}

    {%- if declared is not mapping %}
        {%- do mistakes.append(['meta.columns is not a mapping.', 'Write it as {model_name: [column, ...]}.']) %}
    {%- endif %}
    {%- for table, listed in (declared.items() if declared is mapping else []) %}
        {%- set wanted = table | string | lower %}
        {%- set names = listed.split(',') | map('trim') | list if listed is string else listed %}
        {%- set is_sound = names is sequence and names is not mapping and not names | reject('string') | list %}
        {%- for parent in parents
            if wanted in [parent['node_id'] | lower, parent['name'] | lower, parent['aliases'][0] | lower]
            or ('.' ~ parent['relation']).lower().endswith('.' ~ wanted) %}
            {%- if is_sound and '*' not in names %}
                {%- do columns.update({parent['node_id']: columns.get(parent['node_id'], []) + names}) %}
            {%- elif not is_sound and loop.first %}
                {%- do mistakes.append(['meta.columns.' ~ table ~ ' is not a list of names.', 'Write it as [column, ...].']) %}
            {%- endif %}
        {%- else %}
            {%- do mistakes.append([
                'meta.columns lists ' ~ table ~ ', which the exposure does not depend on.', 'Mend the name, or add it to depends_on.'
            ]) %}
        {%- endfor %}
    {%- endfor %}
    {%- for cause, remedy in mistakes %}
        {%- do findings.append([exposure['unique_id'], 'invalid_convention', cause, remedy, exposure['original_file_path']]) %}
    {%- endfor %}
    {{- return(columns) }}
{%- endmacro %}
