a field counts as its column:
  dialects: bigquery databricks duckdb trino
  sql: select pt.x, n.pt.y from n
  edges: n.pt transformation x, n.pt transformation y
a field in brackets:
  dialects: postgres
  sql: select (pt).x, (n.pt).y from n
  edges: n.pt transformation x, n.pt transformation y
all fields:
  dialects: bigquery databricks duckdb
  sql: select pt.* from n
  edges: n.pt transformation x, n.pt transformation y
a struct built and read:
  dialects: bigquery databricks
  sql: select s.one, s.deep.two from (select struct(a as one, struct(b as two, c) as deep) as s from t)
  edges: t.a identity one, t.b identity two, t.c mention
named_struct:
  dialects: spark
  sql: select s.one from (select named_struct('one', a, 'two', b) as s from t)
  edges: t.a identity one, t.b mention
a struct literal:
  dialects: duckdb
  sql: "select s.one, s['two'] as y, struct_extract(s, 'one') as z from (select {'one': a, 'two': b} as s from t)"
  edges: t.a identity one, t.b identity y, t.a identity z
a struct unnested:
  dialects: duckdb
  sql: "select unnest(s) from (select struct_pack(one := a, two := b) as s from t)"
  edges: t.a identity one, t.b identity two
a row cast:
  dialects: trino
  sql: select s.two from (select cast(row(a, b) as row(one int, two int)) as s from t)
  edges: t.b identity two, t.a mention
an object built and read:
  dialects: snowflake
  sql: select o:one as x from (select object_construct('one', a, 'two', b) as o from t)
  edges: t.a transformation x, t.b mention
a struct kept whole:
  dialects: bigquery
  sql: select struct(a, b as two) as s from t
  edges: t.a transformation s, t.b transformation s
structs from both sides of a union:
  dialects: bigquery
  sql: select s.one from (select struct(a as one, b as two) as s from t union all select struct(e as one, f as two) from v)
  edges: t.a identity one, v.e identity one, t.b mention, v.f mention
one of two structs:
  dialects: bigquery
  sql: select s.one from (select if(c > 0, struct(a as one), struct(b as one)) as s from t)
  edges: t.a identity one, t.b identity one, t.c transformation one
an array of structs built and unnested:
  dialects: bigquery
  sql: select x.one from (select array_agg(struct(a as one, b as two)) as xs from t), unnest(xs) as x
  edges: t.a identity one, t.a join, t.b join
select as struct:
  dialects: bigquery
  sql: select x.one from t, unnest(array(select as struct e as one, f as two from v)) as x
  edges: v.e identity one, v.e join, v.f join
select as value:
  dialects: bigquery
  sql: select as value array_agg(u order by d limit 1)[offset(0)] from u group by a
  edges: u.a star a, u.d star d, u.d sort a, u.d sort d, u.a group
a whole row:
  dialects: bigquery duckdb postgres
  sql: select to_json(x) as j from u as x
  edges: u.a transformation j, u.d transformation j
a whole row with a star:
  dialects: postgres
  sql: select row_to_json(x.*) as j from u as x
  edges: u.a transformation j, u.d transformation j
json paths:
  dialects: duckdb postgres
  sql: select j -> 'a' ->> 'b' as x, coalesce(j -> 'c', null) as y from n
  edges: n.j transformation x, n.j transformation y
variant paths:
  dialects: databricks snowflake
  sql: select j:id.b::int as x, n.j:tags[0] as y from n
  edges: n.j transformation x, n.j transformation y
a lambda's parameter hides a column:
  dialects: databricks duckdb spark trino snowflake
  sql: select transform(tags, pt -> pt + id) as x from n
  edges: n.tags transformation x, n.id transformation x
a lambda reads fields:
  dialects: databricks duckdb trino
  sql: select filter(items, i -> i.qty > id) as x from n
  edges: n.items transformation x, n.id transformation x
a lambda first:
  dialects: clickhouse
  sql: select arrayMap(pt -> pt + id, tags) as x, arrayMap(j -> 1, tags) as y from n
  edges: n.tags transformation x, n.id transformation x, n.tags transformation y
a comprehension:
  dialects: duckdb
  sql: select [pt + id for pt in tags if pt > 0] as x from n
  edges: n.tags transformation x, n.id transformation x
unnest with an offset:
  dialects: bigquery
  sql: select tag, o from n cross join unnest(tags) as tag with offset as o
  edges: n.tags transformation tag, n.tags transformation o, n.tags join
unnest gives bare fields:
  dialects: bigquery trino
  sql: select id, sku from n cross join unnest(items)
  edges: n.id identity id, n.items transformation sku, n.items join
a path in from:
  dialects: bigquery redshift
  sql: select i.sku from n as x, x.items as i
  edges: n.items transformation sku, n.items join
a path in a subquery's from:
  dialects: bigquery
  sql: select (select sum(qty) from x.items) as total from n as x
  edges: n.items aggregation total, n.items join total
two arrays side by side:
  dialects: postgres trino
  sql: select x.one, x.two from t cross join unnest(array[a], array[b]) with ordinality as x (one, two, o)
  edges: t.a transformation one, t.b transformation two, t.a join, t.b join
unnest of a map:
  dialects: trino
  sql: select k, val from n cross join unnest(m) as x (k, val)
  edges: n.m transformation k, n.m transformation val, n.m join
unnest named by its alias:
  dialects: postgres
  sql: select tag from n, unnest(tags) as tag
  edges: n.tags transformation tag, n.tags join
unnest in the select list:
  dialects: duckdb postgres
  sql: select unnest(tags) as tag from n
  edges: n.tags transformation tag
flatten twice:
  dialects: snowflake
  sql: select g.value:sku as x, f.index from n, lateral flatten(input => j:lines) as f, table(flatten(f.value)) as g
  edges: n.j transformation x, n.j transformation INDEX, n.j join
lateral views:
  dialects: databricks spark
  sql: select o, i.sku, k from n lateral view posexplode(items) x as o, i lateral view outer explode(m) y as k, val
  edges: n.items transformation o, n.items transformation sku, n.m transformation k, n.items join, n.m join
generators in the select list:
  dialects: spark
  sql: select id, inline(items) from n
  edges: n.id identity id, n.items transformation sku, n.items transformation qty, n.items join
array join:
  dialects: clickhouse
  sql: select id, tag from n array join tags as tag
  edges: n.id identity id, n.tags transformation tag, n.tags join
json functions in from:
  dialects: postgres
  sql: select x.key, y ->> 'a' as z from n, jsonb_each(j) as x, lateral jsonb_array_elements(x.value) as y
  edges: n.j transformation key, n.j transformation z, n.j join
openjson:
  dialects: tsql
  sql: select x.sku from n cross apply openjson(n.j) with (sku int '$.sku') as x
  edges: n.j transformation sku, n.j join
a series:
  dialects: duckdb postgres
  sql: select x.i from t, generate_series(1, t.a) as x (i)
  edges: t.a transformation i, t.a join
pivot:
  dialects: bigquery databricks snowflake duckdb
  sql: select * from t pivot (sum(c) for b in (1 as one, 2 as two))
  edges: t.a star a, t.a group, t.c aggregation one, t.b aggregation one, t.c aggregation two, t.b aggregation two
pivot of names in brackets:
  dialects: tsql
  sql: select [1] as x from t pivot (sum(c) for b in ([1], [2])) as pv
  edges: t.c aggregation x, t.b aggregation x, t.a group
pivot of two aggregates:
  dialects: bigquery
  sql: select lo_one, hi_two from t pivot (min(a) as lo, max(c) as hi for b in (1 as one, 2 as two))
  edges: t.a aggregation lo_one, t.b aggregation lo_one, t.c aggregation hi_two, t.b aggregation hi_two
pivot by the data:
  dialects: duckdb
  sql: select a, jan from (pivot t on b using sum(c) group by a)
  edges: t.a identity a, t.a group, t.c aggregation jan, t.b aggregation jan
unpivot:
  dialects: bigquery databricks duckdb redshift snowflake
  sql: select * from t unpivot (val for label in (b, c))
  edges: t.a star a, t.b transformation val, t.c transformation val
unpivot of pairs:
  dialects: bigquery databricks
  sql: select one, two from (select * from t cross join v) unpivot ((one, two) for label in ((b, e) as x, (c, f) as y))
  edges: t.b transformation one, t.c transformation one, v.e transformation two, v.f transformation two
unpivot as a statement:
  dialects: duckdb
  sql: unpivot t on columns(* exclude (a)) into name label value val
  edges: t.a star a, t.a mention, t.b transformation val, t.c transformation val
match_recognize:
  dialects: snowflake
  sql: select * from t match_recognize (partition by a order by b measures max(up.c) as top pattern (up+) define up as c > 0)
  edges: t.a identity a, t.c aggregation top, t.a window, t.b window, t.c filter
tuples after a struct in an array:
  dialects: bigquery
  sql: select k, z from t, unnest([struct('a' as k, a as z), ('b', b)])
  edges: t.a identity z, t.b identity z, t.a join, t.b join
a typed array of tuples:
  dialects: bigquery
  sql: select k, z from t, unnest(array<struct<k int64, z int64>>[(a, b), (a, c)])
  edges: t.a identity k, t.b identity z, t.c identity z, t.a join, t.b join, t.c join
split gives no fields:
  dialects: bigquery
  sql: select * from t, unnest(split(a)) z
  edges: t.a star a, t.b star b, t.c star c, t.a transformation z, t.a join
a list of constants gives no fields:
  dialects: bigquery
  sql: select k, z from x, unnest([1, 2]) z
  edges: x.k identity k
a column gives an object's key:
  dialects: snowflake
  sql: select object_construct(a, b) as x from t
  edges: t.b transformation x, t.a transformation x
a column gives a map's key:
  dialects: duckdb
  sql: 'select map {a: b} as x from t'
  edges: t.b transformation x, t.a transformation x
a JSON arrow in a later argument:
  dialects: duckdb
  sql: select concat(id, j -> 'b') as x from n
  edges: n.id transformation x, n.j transformation x
unnest recursively:
  dialects: duckdb
  sql: select unnest(items, recursive := true) from n
  edges: n.items transformation sku, n.items transformation qty
an unnested list keeps its fields:
  dialects: duckdb
  sql: 'select s.x from (select unnest(l) s from (select list({''x'': a, ''y'': b}) l from t))'
  edges: t.a identity x, t.b mention
stack:
  dialects: databricks hive spark
  sql: select k, z from t lateral view stack(2, a, b, a, c) s as k, z
  edges: t.a transformation k, t.b transformation z, t.c transformation z, t.a join, t.b join, t.c join
a map built and exploded:
  dialects: databricks spark
  sql: select k, z from t lateral view explode(map(a, b)) e as k, z
  edges: t.a transformation k, t.b transformation z, t.a join, t.b join
a map built and unnested:
  dialects: trino
  sql: select k, z from t cross join unnest(map(array[a], array[b])) as x(k, z)
  edges: t.a transformation k, t.b transformation z, t.a join, t.b join
arrays zipped:
  dialects: databricks spark
  sql: select z.tags as x from n lateral view explode(arrays_zip(tags, items)) e as z
  edges: n.tags identity x, n.tags join, n.items join
an exploded value may be a map:
  dialects: databricks spark
  sql: select key, value from n lateral view explode(str_to_map(j)) e
  edges: n.j transformation key, n.j transformation value, n.j join
a script's columns:
  dialects: databricks spark
  sql: select transform(a, b) using 'cat' as (x, y) from t
  edges: t.a transformation x, t.b transformation x, t.a transformation y, t.b transformation y
except of one field:
  dialects: databricks
  sql: select * except (pt.x, items, tags, m, j) from n
  edges: n.id star id, n.pt star pt, n.pt mention, n.items mention, n.tags mention, n.m mention, n.j mention
a row read by position:
  dialects: trino
  sql: select r[1] as x from (select row(a, b) r from t)
  edges: t.a identity x, t.b mention
a column's tuple read by position:
  dialects: clickhouse
  sql: select arrayMap(x -> x + id, tags) as y, pt.1 as z from n
  edges: n.tags transformation y, n.id transformation y, n.pt transformation z
a tuple built and read by position:
  dialects: clickhouse
  sql: select r.1 as x from (select (a, b) as r from t)
  edges: t.a identity x, t.b mention
rows from:
  dialects: postgres
  sql: select x, y from t, rows from (generate_series(1, a), unnest(b)) z(x, y)
  edges: t.a transformation x, t.b transformation y, t.a join, t.b join
a path with an index:
  dialects: redshift
  sql: select i.sku as x, k from n, n.items i at k
  edges: n.items transformation x, n.items transformation k, n.items join
an object unpivoted:
  dialects: redshift
  sql: select k, z from n, unpivot n.j as z at k
  edges: n.j transformation k, n.j transformation z, n.j join
a table function over partitions:
  dialects: snowflake
  sql: select o.value as x from t, table(my_udtf(a) over (partition by b)) o
  edges: t.a transformation x, t.a join, t.b window
