plain:
  sql: select * from t
  edges: t.a star a, t.b star b, t.c star c
qualified, beside an expression:
  sql: select x.*, t.b + 1 as y from t join u as x on t.a = x.a
  edges: u.a star a, u.d star d, t.b transformation y, t.a join, u.a join
qualified by schema and table:
  dialects: duckdb postgres snowflake spark trino tsql
  sql: select s.u.*, db.s.t.b from db.s.t cross join s.u
  edges: u.a star a, u.d star d, t.b identity b
named after it was carried:
  sql: with x as (select * from t) select b from x
  edges: t.b identity b
except:
  dialects: bigquery clickhouse databricks
  sql: select * except (a, c) from t
  edges: t.b star b, t.a mention, t.c mention
exclude of one table's namesake:
  dialects: duckdb
  sql: select * exclude (u.a, b, c) from t cross join u
  edges: t.a star a, u.d star d, u.a mention, t.b mention, t.c mention
exclude of every namesake:
  dialects: duckdb
  sql: select * exclude (a, b, c) from t cross join u
  edges: u.d star d, t.a mention, u.a mention, t.b mention, t.c mention
replace:
  dialects: bigquery clickhouse duckdb snowflake
  sql: select * replace (a * 2 as d) from u
  edges: u.a star a, u.a transformation d, u.d mention
rename:
  dialects: duckdb snowflake
  sql: select * rename (d as z) from u
  edges: u.a star a, u.d identity z
replace then rename:
  dialects: snowflake
  sql: select * replace (a * 2 as d) rename (d as z) from u
  edges: u.a star a, u.a transformation z, u.d mention
ilike:
  dialects: snowflake
  sql: select * ilike '%A%' from u
  edges: u.a star a
like:
  dialects: duckdb
  sql: select * not like 'a%' from u
  edges: u.d star d
columns by pattern:
  dialects: clickhouse duckdb
  sql: select columns('^[ab]') from t
  edges: t.a star a, t.b star b
columns by list:
  dialects: duckdb
  sql: select columns(['a', 'c']) from t
  edges: t.a identity a, t.c identity c
columns by lambda:
  dialects: duckdb
  sql: select columns(x -> x like 'b%' or x = 'c') from t
  edges: t.b star b, t.c star c
columns inside an aggregate:
  dialects: duckdb
  sql: select max(columns(* exclude (a))) from t
  edges: t.b aggregation b, t.c aggregation c, t.a mention
columns renamed by a template:
  dialects: duckdb
  sql: select columns('^([ab])') as "old_\1" from t
  edges: t.a star old_a, t.b star old_b
columns in a filter:
  dialects: duckdb
  sql: select a from t where columns('[bc]') > 0
  edges: t.a identity a, t.b filter, t.c filter
columns unpacked:
  dialects: duckdb
  sql: select coalesce(*columns('[bc]')) as x from t
  edges: t.b transformation x, t.c transformation x
apply:
  dialects: clickhouse
  sql: select * apply (sum) from u
  edges: u.a transformation sum(a), u.d transformation sum(d)
count reads rows only:
  sql: select count(*) as x from t
  edges: ""
distinct:
  sql: select distinct * from u
  edges: u.a star a, u.d star d, u.a group, u.d group
hash of all columns:
  dialects: snowflake spark
  sql: select hash(*) as h from u
  edges: u.a transformation h, u.d transformation h
