{% macro mistyped_conventions(meta, allowed, choices, is_exposure) %}
    {%- set mistakes = [] %}
    {%- set conventions = ['owner', 'owner_email', 'team', 'steward', 'slack', 'criticality', 'lifecycle']
        + (['columns', 'kind', 'external'] if is_exposure else []) %}
    {%- for key in meta if key not in conventions %}
        {%- set meant = datalineage.meant_convention(key | string | lower, conventions) %}
        {%- do mistakes.append(['meta.' ~ key ~ ' is not a convention.', 'Write it as meta.' ~ meant ~ '.']) if meant %}
    {%- endfor %}
    {%- for key, values in allowed.items() if values and key in meta and meta[key] is not none and key not in choices %}
        {%- do mistakes.append(['meta.' ~ key ~ " is '" ~ meta[key] ~ "'.", 'Use one of: ' ~ values | join(', ') ~ '.']) %}
    {%- endfor %}
    {{- return(mistakes) }}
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
