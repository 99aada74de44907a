{# What the runtime has published for the walk, but for the records of single nodes: `read_node_records` gets those. #}
{% macro read_published(place, own_place) %}
    {%- set published = {'place': place, 'sources': {}, 'records': {}, 'is_elsewhere': false} %}
    {%- set walk = datalineage.backing(place, 'runtime_walk') if place else none %}
    {%- do datalineage.read_shared_records(published, walk, own_place) if walk and datalineage.existing(walk) %}
    {{- return(published) }}
{%- endmacro %}


{% macro read_shared_records(published, walk, own_place) %}
    {%- set place = published['place'] %}
    {%- set query %}
        select sources.source_id, sources.tool, sources.discovered_at, sources.publish_id, sources.format_version, walk.kind, walk.content
        from {{ datalineage.backing(place, 'runtime_sources') }} as sources
        inner join {{ walk }} as walk on walk.source_id = sources.source_id and walk.publish_id = sources.publish_id
        where walk.node_id = ''
        order by sources.source_id, walk.kind, walk.part
    {% endset %}
    {%- set texts = {} %}
    {%- for source_id, tool, discovered_at, publish_id, version, kind, content in run_query(query).rows %}
        {%- do datalineage.check_format_version(version | int, walk) if source_id not in published['sources'] %}
        {%- do published['sources'].update({source_id: {'tool': tool, 'discovered_at': discovered_at, 'publish_id': publish_id}}) %}
        {%- do texts.setdefault((kind, source_id), []).append(content) %}
    {%- endfor %}
    {%- for (kind, source_id), parts in texts.items() %}
        {%- do published['records'].setdefault(kind, []).extend(fromjson(parts | join)) %}
    {%- endfor %}
    {%- do published.update({'is_elsewhere': not own_place or own_place['lineage_sources'] | lower != place['lineage_sources'] | lower}) %}
{%- endmacro %}


{#
    By kind and node: the JSON text of a list of records, for the caller to parse if it comes to need it.
    Should a publish replace the rows meanwhile, none come, and their nodes count as unknown.
#}
{% macro read_node_records(published, kinds, node_ids) %}
    {%- set texts, literals = {}, datalineage.lineage_literals %}
    {%- for batch in node_ids | batch(5000) if published['sources'] %}
        {%- set query %}
            select kind, node_id, cast(part as {{ dbt.type_string() }}) as part_number, content
            from {{ datalineage.backing(published['place'], 'runtime_walk') }}
            where kind in ({{ literals(kinds) }}) and node_id in ({{ literals(batch) }}) and (
                {%- for source_id, source in published['sources'].items() %}
                (source_id = {{ literals([source_id]) }} and publish_id = {{ literals([source['publish_id']]) }}){{ ' or' if not loop.last }}
                {%- endfor %}
            )
            order by source_id, part
        {% endset %}
        {%- set keep = texts.update %}
        {%- for kind, node_id, part, content in run_query(query).rows %}
            {#- A further part goes on where the last one ended, and a further source's list joins the first. #}
            {%- set key = (kind, node_id) %}
            {%- do keep({key: content if key not in texts else texts[key] ~ content if part != '0' else texts[key][:-1] ~ ',' ~ content[1:]}) %}
        {%- endfor %}
    {%- endfor %}
    {{- return(texts) }}
{%- endmacro %}
