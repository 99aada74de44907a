{# What a resource's meta, group and exposure owner say of it. Later `metas` override earlier ones. #}
{% macro read_conventions(metas, group, exposure_owner, is_exposure, is_checked) %}
    {%- set meta, choices = {}, {} %}
    {%- for layer in metas if layer %}{% do meta.update(layer) %}{% endfor %}

    {%- set allowed = {
        'external': ['true', 'yes', 'false', 'no'] if is_exposure else none,
        'lifecycle': ['production', 'experimental', 'deprecated', 'unknown'],
        'criticality': ['critical', 'high', 'medium', 'low'],
    } %}
    {%- for key, values in allowed.items() if values and key in meta and meta[key] | trim | lower in values %}
        {%- do choices.update({key: meta[key] | trim | lower}) %}
    {%- endfor %}

    {#- The v2 engine keeps a group's owner one level down. #}
    {%- set group_owner = (group.get('owner') or (group.get('__group_attr__') or {}).get('owner')) if group else none %}
    {%- set owner_source, named = ('meta', meta['owner']) if meta.get('owner')
        else ('exposure', exposure_owner) if exposure_owner
        else ('group', group_owner) if group_owner
        else ('meta', meta.get('owner_email')) %}
    {%- set entries = [named] if named is string or named is mapping else datalineage.as_list(named) %}
    {%- set emails = datalineage.as_list(meta['owner_email']) if 'owner_email' in meta else [] %}
    {%- set owners, texts = [], datalineage.as_texts(meta, ['team', 'steward', 'slack', 'kind']) %}
    {%- for entry in entries %}
        {%- set details = dict(entry if entry is mapping else {'name': entry}) %}
        {%- do details.update({'email': emails[loop.index0] if emails | length == entries | length else emails}) if emails %}
        {%- set said = datalineage.as_texts(details, ['name', 'email', 'slack']) %}
        {%- set name = said['name'] or said['email'] %}
        {%- do owners.append([name, said['email'] or (name if '@' in name[1:] else none)]) if name %}
        {%- do texts.update({'slack': said['slack']}) if name and not texts['slack'] %}
    {%- endfor %}

    {{- return({
        'owners': owners,
        'owner': owners | map('first') | join(', ') or none,
        'owner_email': owners | map('last') | select | unique(case_sensitive=true) | join(', ') or none,
        'owner_source': owner_source if owners else none,
        'team': texts['team'] or (group['name'] if group else none),
        'steward': texts['steward'],
        'slack': texts['slack'],
        'kind': texts['kind'] if is_exposure else none,
        'is_external': choices.get('external') in ('true', 'yes'),
        'lifecycle': choices.get('lifecycle'),
        'criticality': choices.get('criticality'),
        'mistakes': datalineage.mistyped_conventions(meta, allowed, choices, is_exposure) if is_checked and meta else [],
    }) }}
{%- endmacro %}


{% macro as_list(value) %}
    {%- set items = value if value is sequence and value is not string and value is not mapping else [value] %}
    {{- return(items | reject('none') | reject('equalto', '') | list) }}
{%- endmacro %}


{# These keys' values as text, a list joined by commas. #}
{% macro as_texts(values, keys) %}
    {%- set texts = dict.fromkeys(keys) %}
    {%- for key in keys if key in values %}
        {%- set items = [values[key]] if values[key] is string else datalineage.as_list(values[key]) %}
        {%- do texts.update({key: items | map('trim') | join(', ') or none}) %}
    {%- endfor %}
    {{- return(texts) }}
{%- endmacro %}
