{#
    Every pair of ancestor and descendant along data edges, one round for each distance. Rounds end on any graph,
    cycles too, and never enumerate paths. Nodes are numbered first, as joins on integers are several times faster.
    Leaves, such as tests, are a third of all pairs, so they stay out of the rounds and are joined on at the end.
#}
{% macro compute_reach(place) %}
    {% set scratch, suffix = datalineage.lineage_create_scratch, '_' ~ invocation_id[:8] %}
    {% set numbering %}
        select
            cast(row_number() over (order by node_id) as {{ dbt.type_int() }}) as id,
            node_id,
            resource_type in ('test', 'unit_test') as is_test,
            case criticality when 'critical' then 1 when 'high' then 2 when 'medium' then 3 else 4 end as grade
        from ({{ datalineage.merged_node_keys(place) }}) as nodes
    {% endset %}
    {% set ids = scratch(datalineage.backing(place, 'ids' ~ suffix), numbering) %}
    {% set stepping %}
        with steps as (
            select distinct parents.id as parent, children.id as child
            from ({{ datalineage.select_edges(place) }}) as edges
            inner join {{ ids }} as parents on parents.node_id = edges.parent_id
            inner join {{ ids }} as children on children.node_id = edges.child_id
            where edges.kind not in ('triggers', 'runs')
        )
        select steps.parent, steps.child, onward.parent is null as to_leaf
        from steps
        left join (select distinct parent from steps) as onward on onward.parent = steps.child
    {% endset %}
    {% set steps = scratch(datalineage.backing(place, 'steps' ~ suffix), stepping) %}
    {% set pairs = scratch(datalineage.backing(place, 'pairs' ~ suffix),
        'select parent as ancestor, child as descendant, 1 as distance from ' ~ steps ~ ' where not to_leaf') %}

    {% for distance in range(2, 100000) %}
        {% set round %}
            insert into {{ pairs }}
            select distinct known.ancestor, steps.child, {{ distance }}
            from {{ pairs }} as known
            inner join {{ steps }} as steps on steps.parent = known.descendant and not steps.to_leaf
            where known.distance = {{ distance - 1 }}
                and known.ancestor <> steps.child
                and not exists (select 1 from {{ pairs }} as seen where seen.ancestor = known.ancestor and seen.descendant = steps.child)
        {% endset %}
        {% do datalineage.lineage_run_alone(round) %}
        {% if not run_query('select count(*) as added from ' ~ pairs ~ ' where distance = ' ~ distance)[0][0] %}{% break %}{% endif %}
    {% endfor %}

    {% do datalineage.keep_reach(place, ids, steps, pairs) %}
    {% do datalineage.lineage_run_ddl(['drop table ' ~ ids, 'drop table ' ~ steps, 'drop table ' ~ pairs]) %}
{% endmacro %}


{% macro keep_reach(place, ids, steps, pairs) %}
    {% set kept_pairs = datalineage.backing(place, 'reach_pairs') %}
    {% set with_leaves %}
        select ancestor, descendant, distance from {{ pairs }}
        union all
        select ancestor, child, min(distance)
        from (
            select known.ancestor, steps.child, known.distance + 1 as distance
            from {{ pairs }} as known
            inner join {{ steps }} as steps on steps.parent = known.descendant and steps.to_leaf
            union all
            select parent, child, 1 from {{ steps }} where to_leaf
        ) as paths
        group by ancestor, child
    {% endset %}
    {% set graded %}
        select
            ids.id,
            ids.node_id,
            case least(ids.grade, coalesce(fed.grade, 4))
                when 1 then 'critical' when 2 then 'high' when 3 then 'medium' else 'low'
            end as effective_criticality
        from {{ ids }} as ids
        left join (
            select pairs.ancestor, min(below.grade) as grade
            from {{ kept_pairs }} as pairs
            inner join {{ ids }} as below on below.id = pairs.descendant and not below.is_test
            group by pairs.ancestor
        ) as fed on fed.ancestor = ids.id
    {% endset %}
    {% do datalineage.lineage_run_atomically(
        datalineage.replace_rows_sql(kept_pairs, with_leaves)
        + datalineage.replace_rows_sql(datalineage.backing(place, 'reach_nodes'), graded)) %}
{% endmacro %}
