{# The columns together tell rows apart, and the `required` ones are never null. #}
{% test lineage_key(model, columns, required=none) %}
    select {{ columns | join(', ') }}
    from {{ model }}
    group by {{ columns | join(', ') }}
    having count(*) > 1 {% for column in required or columns %} or {{ column }} is null{% endfor %}
{% endtest %}
