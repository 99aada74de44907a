an unused column of a CTE:
  sql: with x as (select a, b + 1 as y from t) select a from x
  edges: t.a identity a, t.b mention
an unused CTE:
  dialects: bigquery postgres snowflake
  sql: with x as (select d from u where a > 0) select b from t
  edges: t.b identity b, u.d mention, u.a mention
an unused CTE is never bound:
  dialects: duckdb
  sql: with x as (select d from u) select b from t
  edges: t.b identity b
a CTE that reads the table of its own name:
  sql: with t as (select b as a from t) select a from t
  edges: t.b identity a
a CTE hides only the bare name:
  sql: with t as (select d as a from u) select x.a, y.a as z from t as x cross join s.t as y
  edges: u.d identity a, t.a identity z
an inner CTE hides an outer one:
  dialects: bigquery duckdb postgres snowflake spark trino
  sql: with x as (select a from t) select x.a, y.a as z from x cross join (with x as (select d as a from u) select a from x) as y
  edges: t.a identity a, u.d identity z
a CTE's column list:
  dialects: duckdb postgres snowflake spark trino tsql
  sql: with x (y, z) as (select b, a from t) select y from x
  edges: t.b identity y, t.a mention
recursion that passes values round:
  dialects: duckdb postgres snowflake trino
  sql: with recursive r (x, y, z) as (select a, b, c from t union all select y, z, x from r) select x from r
  edges: t.a identity x, t.b identity x, t.c identity x
recursion without the keyword:
  dialects: snowflake tsql
  sql: with r as (select a from t union all select u.d from u join r on r.a = u.a) select a from r
  edges: t.a identity a, u.d identity a, t.a join, u.d join, u.a join
union by position:
  sql: select a, b from t union all select f, e from v
  edges: t.a identity a, v.f identity a, t.b identity b, v.e identity b
union of stars:
  sql: select * from u union all select * from v
  edges: u.a star a, u.d star d, v.e star a, v.f star d, u.a positional, u.d positional, v.e positional, v.f positional
union of two copies:
  sql: select * from u union all select * from u
  edges: u.a star a, u.d star d
union distinct, in brackets and sorted:
  dialects: bigquery duckdb snowflake spark
  sql: (select a from t) union distinct (select e from v) order by a
  edges: t.a identity a, v.e identity a, t.a group, v.e group, t.a sort, v.e sort
union by name:
  dialects: duckdb snowflake
  sql: select * from u union all by name select f as d, e from v
  edges: u.a star a, u.d star d, v.f identity d, v.e identity e
corresponding:
  dialects: bigquery
  sql: select * from t union all corresponding select * from u
  edges: t.a star a, u.a star a
strictly by name:
  dialects: bigquery
  sql: select a, b from t union all by name select e as b, f as a from v
  edges: t.a identity a, v.f identity a, t.b identity b, v.e identity b
except takes no values from the right:
  dialects: duckdb postgres snowflake spark trino tsql
  sql: select a from t except select e from v
  edges: t.a identity a, t.a filter, v.e filter
intersect:
  dialects: duckdb postgres snowflake spark trino tsql
  sql: select a from t intersect select e from v
  edges: t.a identity a, v.e identity a, t.a filter, v.e filter
left join using:
  dialects: bigquery clickhouse duckdb postgres redshift snowflake spark trino
  sql: select * from t left join u using (a)
  edges: t.a identity a, t.b star b, t.c star c, u.d star d, t.a join, u.a join
right join using:
  dialects: bigquery duckdb postgres snowflake
  sql: select a, t.a as x from t right join u using (a)
  edges: u.a identity a, t.a identity x, t.a join, u.a join
chained full joins:
  dialects: bigquery duckdb postgres snowflake
  sql: select a from t full join u using (a) full join (select e as a from v) as x using (a)
  edges: t.a identity a, u.a identity a, v.e identity a, t.a join, u.a join, v.e join
natural join:
  dialects: duckdb postgres snowflake spark
  sql: select b, d from t natural join u
  edges: t.b identity b, u.d identity d, t.a join, u.a join
semi join:
  dialects: databricks spark
  sql: select * from u left semi join v on a = e
  edges: u.a star a, u.d star d, u.a join, v.e join
asof join:
  dialects: snowflake
  sql: select d from t asof join u match_condition (t.b >= u.d) on t.a = u.a
  edges: u.d identity d, t.b join, u.d join, t.a join, u.a join
joins in brackets:
  dialects: bigquery duckdb postgres snowflake trino tsql
  sql: select b, d, f from t left join (u join v on u.d = v.e) on t.a = u.a
  edges: t.b identity b, u.d identity d, v.f identity f, u.d join, v.e join, t.a join, u.a join
joins in brackets with an alias:
  dialects: duckdb postgres
  sql: select j.d, j.f from (u join v on d = e) as j
  edges: u.d identity d, v.f identity f, u.d join, v.e join
lateral subquery:
  dialects: databricks duckdb postgres snowflake trino
  sql: select x.y from t cross join lateral (select d + b as y from u where u.a = t.a) as x
  edges: u.d transformation y, t.b transformation y, u.a filter, t.a filter
apply:
  dialects: tsql
  sql: select x.y from t outer apply (select top 1 d as y from u where u.a = t.a order by d) as x
  edges: u.d identity y, u.a filter, t.a filter, u.d sort
apply of values:
  dialects: tsql
  sql: select x.y from t cross apply (values (a), (b)) as x (y)
  edges: t.a identity y, t.b identity y
values:
  dialects: duckdb postgres snowflake spark trino tsql
  sql: select b, k.label from t join (values (1, 'x')) as k (id, label) on k.id = t.a
  edges: t.b identity b, t.a join
correlated scalar subquery:
  sql: select (select max(d) from u where u.a = b) as x from t
  edges: u.d aggregation x, u.a filter x, t.b filter x
the inner table wins a shared name:
  sql: select b from t where c in (select a from u)
  edges: t.b identity b, t.c filter, u.a filter
exists takes no values:
  sql: select b from t where exists (select * from u where u.a = t.a)
  edges: t.b identity b, u.a filter, t.a filter
a subquery in case:
  sql: select case when a in (select e from v) then b end as x from t
  edges: t.a transformation x, v.e transformation x, t.b transformation x
window:
  sql: select sum(a) over (partition by b order by c) as x from t
  edges: t.a aggregation x, t.b window x, t.c window x
named windows that build on each other:
  dialects: bigquery duckdb postgres spark trino
  sql: select max(a) over w2 as x from t window w1 as (partition by b), w2 as (w1 order by c)
  edges: t.a aggregation x, t.b window x, t.c window x
qualify:
  dialects: bigquery databricks duckdb redshift snowflake
  sql: select a from t qualify row_number() over (partition by b order by c) = 1
  edges: t.a identity a, t.b filter, t.c filter
a rank that filters later:
  sql: select a from (select a, row_number() over (partition by b order by c) as rn from t) as x where rn = 1
  edges: t.a identity a, t.b filter, t.c filter
filtered and ordered aggregates:
  dialects: duckdb postgres trino
  sql: select sum(a) filter (where b > 0) as x, array_agg(a order by c) as y from t
  edges: t.a aggregation x, t.b filter x, t.a aggregation y, t.c sort y
within group:
  dialects: redshift snowflake
  sql: select listagg(a, ',') within group (order by b) as x, percentile_cont(0.5) within group (order by c) as y from t
  edges: t.a aggregation x, t.b sort x, t.c aggregation y
connect by:
  dialects: snowflake
  sql: select a from t start with b is null connect by prior a = b
  edges: t.a identity a, t.a filter, t.b filter
a CTE that reads a later one:
  dialects: postgres
  sql: with recursive x as (select * from y), y as (select a from t) select * from x
  edges: t.a identity a
a subquery in offset:
  dialects: postgres
  sql: select a from t limit 5 offset (select max(d) from u)
  edges: t.a identity a, u.d filter
a table named in a string:
  dialects: duckdb
  sql: select a from query_table('t')
  edges: t.a identity a
a table's changes:
  dialects: databricks
  sql: select a from table_changes('db.s.t', 1)
  edges: t.a identity a
in a table:
  dialects: clickhouse
  sql: select a from t where b in db.other.w
  edges: t.a identity a, t.b filter, db.other.w.z filter, db.other.w.z positional
in a CTE:
  dialects: clickhouse
  sql: with k as (select d from u) select a from t where b in k
  edges: u.d filter, t.a identity a, t.b filter
a dictionary lookup:
  dialects: clickhouse
  sql: select dictGet('db.s.u', 'd', a) as x from t
  edges: t.a transformation x, u.d transformation x
with fill:
  dialects: clickhouse
  sql: select a from t order by a with fill interpolate (b as b + c)
  edges: t.a identity a, t.a sort, t.b sort, t.c sort
