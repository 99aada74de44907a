{# The arguments of lineage_impact, checked. A mistyped one must not turn into a milder question. #}
{% macro read_question(table, column, rename, drop, retype, add, format, depth, fail_on, switches, unknown) %}
    {%- set refuse = exceptions.raise_compiler_error %}
    {%- if unknown %}
        {{- refuse("lineage_impact has no argument '" ~ unknown | first ~ "'. Its arguments are: table, column, rename, drop, "
            ~ 'retype, add, drop_table, format, boundary, depth, fail_on, save. In YAML, put a space after each colon.') }}
    {%- elif table is not string or not table | trim %}
        {{- refuse("Name one table, as in: --args '{table: stg_orders}'") }}
    {%- elif format | lower not in ('text', 'json', 'markdown') %}
        {{- refuse("format must be text, json or markdown, not '" ~ format ~ "'.") }}
    {%- elif depth is not none and not (depth | string).isdigit() %}
        {{- refuse("depth must be a whole number, not '" ~ depth ~ "'.") }}
    {%- elif rename is not none and rename is not mapping %}
        {{- refuse('Write rename as {old_name: new_name}.') }}
    {%- endif %}

    {%- set question = {'table': table, 'format': format | lower, 'depth': none if depth is none else depth | int, 'parts': []} %}
    {%- for name, value in switches.items() %}
        {%- if value | lower not in ('true', 'false') %}{{ refuse(name ~ " must be true or false, not '" ~ value ~ "'.") }}{% endif %}
        {%- do question.update({name: value | lower == 'true'}) %}
    {%- endfor %}

    {%- for argument, kind, given in [
        ('rename', 'rename', rename), ('drop', 'drop', drop), ('retype', 'retype', retype), ('add', 'add', add), ('column', 'values', column)
    ] if given is not none %}
        {%- set is_paired = given is mapping and kind in ('rename', 'retype', 'add') %}
        {%- set names = given | list if is_paired or (given is sequence and given is not string and given is not mapping) else [given] %}
        {%- for name in names or [none] %}
            {%- set other = given[name] if is_paired and given else none %}
            {%- for text in ([name, other] if kind == 'rename' else [name]) if text is not string or not text.strip('"` ') %}
                {{- refuse(argument ~ " needs a column's name where it has '" ~ text ~ "'. In YAML, put a space after each colon, "
                    ~ 'and quote a name such as 2024, on or null.') }}
            {%- endfor %}
            {%- do question['parts'].append({
                'kind': kind, 'column': name.strip('"` '),
                'new_name': other.strip('"` ') if kind == 'rename' else none, 'new_type': other if kind == 'retype' else none,
            }) %}
        {%- endfor %}
    {%- endfor %}
    {%- if question['drop_table'] or not question['parts'] %}
        {%- do question['parts'].append({'kind': 'drop_table' if question['drop_table'] else 'table', 'column': none, 'new_name': none, 'new_type': none}) %}
    {%- endif %}

    {%- set levels = ([fail_on] if fail_on is string or fail_on is not sequence else fail_on) | join(',') | lower %}
    {%- do question.update({'fail_on': levels.split(',') | map('trim') | list if fail_on is not none else []}) %}
    {{- return(question) }}
{%- endmacro %}
