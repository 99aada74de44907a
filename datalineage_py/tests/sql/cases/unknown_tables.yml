a star carries any column:
  sql: select * from x
  edges: x.* star *
a column named after a star:
  sql: with y as (select * from x) select k from y where z > 0
  edges: x.k identity k, x.z filter
a bare name of two unknown tables:
  sql: select k, y.z from x cross join y
  edges: x.k identity k?, y.k identity k?, y.z identity z
a known table claims its names:
  sql: select b, k from t cross join x
  edges: t.b identity b, x.k identity k
a bare name in a subquery:
  sql: select x.k from x where x.k in (select z from y)
  edges: x.k identity k, x.k filter, y.z filter?, x.z filter?
an alias or a column:
  dialects: duckdb snowflake
  sql: select k + 1 as y, y * 2 as z from x
  edges: x.k transformation y, x.k transformation z, x.y transformation z?
a union of unknown stars:
  sql: select * from x union all select * from y
  edges: x.* star *, y.* star, x.* positional, y.* positional
an insert into unknown columns:
  sql: insert into x select a from t
  edges: t.a identity x, x.* positional x
a natural join:
  dialects: postgres
  sql: select b from t natural join x
  edges: t.b identity b, t.* opaque, x.* opaque
  findings: [sql_not_supported]
a column that the schema lacks:
  sql: select fresh from t
  edges: t.fresh identity fresh
  findings: [column_not_found]
a column that either schema lacks:
  sql: select fresh from t cross join v
  edges: t.fresh identity fresh?, v.fresh identity fresh?
  findings: [column_not_found]
a function of a table:
  dialects: bigquery
  sql: select score from ml.predict(model m.churn, table s.t)
  edges: t.* opaque, m.churn.* opaque, t.a star score?, t.b star score?, t.c star score?, m.churn.* star score?
  findings: [sql_not_supported]
a table named at run time:
  sql: select k from s.__unknown__
  edges: ""
  findings: [sql_dynamic]
a column named at run time:
  sql: select a, __unknown__ from t
  edges: t.a identity a, t.* opaque
  findings: [sql_dynamic]
a clause added at run time:
  sql: select a from t __unknown__
  edges: t.a identity a, t.* opaque
  findings: [sql_dynamic]
