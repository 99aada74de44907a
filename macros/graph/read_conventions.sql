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
    {%- set text = datalineage.as_text %}
    {%- set entries, emails = datalineage.as_list(named), datalineage.as_list(meta.get('owner_email')) %}
    {%- set owners, slacks = [], [text(meta['slack'])] if 'slack' in meta else [] %}
    {%- for entry in entries %}
        {%- set details = entry if entry is mapping else {'name': entry} %}
        {%- set email = text((emails[loop.index0] if emails | length == entries | length else emails) or details.get('email')) %}
        {%- set name = text(details.get('name')) or email %}
        {%- if name %}
            {%- do owners.append([name, email or (name if '@' in name[1:] else none)]) %}
            {%- do slacks.append(text(details['slack']) if 'slack' in details else none) %}
        {%- endif %}
    {%- endfor %}

    {{- return({
        'owners': owners,
        'owner': owners | map('first') | join(', ') or none,
        'owner_email': owners | map('last') | select | unique(case_sensitive=true) | join(', ') or none,
        'owner_source': owner_source if owners else none,
        'team': (text(meta['team']) if 'team' in meta else none) or (group['name'] if group else none),
        'steward': text(meta['steward']) if 'steward' in meta else none,
        'slack': slacks | select | first or none,
        'kind': text(meta.get('kind')) if is_exposure else none,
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


{% macro as_text(value) %}
    {{- return((value | trim if value is string else datalineage.as_list(value) | map('string') | map('trim') | join(', ')) or none) }}
{%- endmacro %}
