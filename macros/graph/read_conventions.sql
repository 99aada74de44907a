{# What a resource's meta, group and exposure owner say of it. Later `metas` override earlier ones. #}
{% macro read_conventions(metas, group, exposure_owner, is_exposure) %}
    {%- set meta, mistakes, choices = {}, [], {} %}
    {%- for layer in metas if layer %}{% do meta.update(layer) %}{% endfor %}

    {%- set conventions = ['owner', 'owner_email', 'team', 'steward', 'slack', 'criticality', 'lifecycle']
        + (['columns', 'kind', 'external'] if is_exposure else []) %}
    {%- for key in meta if key not in conventions %}
        {%- set meant = datalineage.meant_convention(key | string | lower, conventions) %}
        {%- if meant %}{% do mistakes.append(['meta.' ~ key ~ ' is not a convention.', 'Write it as meta.' ~ meant ~ '.']) %}{% endif %}
    {%- endfor %}
    {%- for key, allowed in [
        ('external', ['true', 'yes', 'false', 'no']),
        ('lifecycle', ['production', 'experimental', 'deprecated', 'unknown']),
        ('criticality', ['critical', 'high', 'medium', 'low']),
    ] if key in conventions and key in meta and meta[key] is not none %}
        {%- set value = meta[key] | string | trim | lower %}
        {%- do choices.update({key: value}) if value in allowed
            else mistakes.append(['meta.' ~ key ~ " is '" ~ meta[key] ~ "'.", 'Use one of: ' ~ allowed | join(', ') ~ '.']) %}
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
        'mistakes': mistakes,
    }) }}
{%- endmacro %}


{# The convention that `typed` is one slip away from. In a short word, a changed letter makes another word. #}
{% macro meant_convention(typed, conventions) %}
    {%- for convention in conventions
        if (typed | length - convention | length) | abs <= 1
        and not (typed | length == convention | length <= 5 and typed | sort != convention | sort) %}
        {%- set slips = [] %}
        {%- for n in range(typed | length + 1) %}{% do slips.append(typed[:n] ~ typed[n + 1:]) %}{% endfor %}
        {%- for n in range(convention | length + 1) if convention[:n] ~ convention[n + 1:] in slips %}
            {{- return(convention) }}
        {%- endfor %}
    {%- endfor %}
    {{- return(none) }}
{%- endmacro %}


{% macro as_list(value) %}
    {%- set items = value if value is sequence and value is not string and value is not mapping else [value] %}
    {{- return(items | reject('none') | reject('equalto', '') | list) }}
{%- endmacro %}


{% macro as_text(value) %}
    {{- return((value | trim if value is string else datalineage.as_list(value) | map('string') | map('trim') | join(', ')) or none) }}
{%- endmacro %}
