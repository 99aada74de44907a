{# Without the flag require_generic_test_arguments_property, dbt passes `arguments` on as it stands. #}
{% test lineage_key(model, columns=none, required=none, arguments={}) %}
    {% set columns = columns or arguments['columns'] %}
    select {{ columns | join(', ') }}
    from {{ model }}
    group by {{ columns | join(', ') }}
    having count(*) > 1 {% for column in required or arguments.get('required') or columns %} or {{ column }} is null{% endfor %}
{% endtest %}
