{#
    Every pair of ancestor and descendant along data edges, one round for each distance. Rounds end on any graph,
    cycles too, and never enumerate paths. Nodes are numbered first, as joins on integers are several times faster.
#}
{% macro compute_reach(place) %}
    {% set suffix = '_' ~ invocation_id[:8] %}
    {% set ids = datalineage.lineage_create_scratch(datalineage.backing(place, 'ids' ~ suffix), "
        select cast(row_number() over (order by node_id) as " ~ dbt.type_int() ~ ") as id, node_id,
            resource_type in ('test', 'unit_test') as is_test,
            case criticality when 'critical' then 1 when 'high' then 2 when 'medium' then 3 else 4 end as grade
        from (" ~ datalineage.merged_node_keys(place) ~ ") as nodes") %}
    {% set steps = datalineage.lineage_create_scratch(datalineage.backing(place, 'steps' ~ suffix), "
        select distinct parents.id as parent, children.id as child
        from (" ~ datalineage.select_edges(place) ~ ") as edges
        inner join " ~ ids ~ " as parents on parents.node_id = edges.parent_id
        inner join " ~ ids ~ " as children on children.node_id = edges.child_id
        where edges.kind not in ('triggers', 'runs')") %}
    {% set pairs = datalineage.lineage_create_scratch(datalineage.backing(place, 'pairs' ~ suffix),
        'select parent as ancestor, child as descendant, 1 as distance from ' ~ steps) %}

    {% for distance in range(2, 100000) %}
        {% set round %}
            insert into {{ pairs }}
            select distinct known.ancestor, steps.child, {{ distance }}
            from {{ pairs }} as known
            inner join {{ steps }} as steps on steps.parent = known.descendant
            where known.distance = {{ distance - 1 }}
                and known.ancestor <> steps.child
                and not exists (select 1 from {{ pairs }} as seen where seen.ancestor = known.ancestor and seen.descendant = steps.child)
        {% endset %}
        {% do datalineage.lineage_run_alone(round) %}
        {% if not run_query('select count(*) as added from ' ~ pairs ~ ' where distance = ' ~ distance)[0][0] %}{% break %}{% endif %}
    {% endfor %}

    {% set numbered %}
        select ids.id, ids.node_id,
            case least(ids.grade, coalesce(fed.grade, 4)) when 1 then 'critical' when 2 then 'high' when 3 then 'medium' else 'low' end as effective_criticality
        from {{ ids }} as ids
        left join (
            select pairs.ancestor, min(below.grade) as grade
            from {{ pairs }} as pairs
            inner join {{ ids }} as below on below.id = pairs.descendant and not below.is_test
            group by pairs.ancestor
        ) as fed on fed.ancestor = ids.id
    {% endset %}
    {% do datalineage.lineage_run_atomically(
        datalineage.replace_rows_sql(datalineage.backing(place, 'reach_nodes'), numbered)
        + datalineage.replace_rows_sql(datalineage.backing(place, 'reach_pairs'), 'select * from ' ~ pairs)) %}
    {% do datalineage.lineage_run_ddl(['drop table ' ~ ids, 'drop table ' ~ steps, 'drop table ' ~ pairs]) %}
{% endmacro %}
