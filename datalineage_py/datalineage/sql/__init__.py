"""The column resolver: one pass over sqlglot's syntax tree. `script.resolve` is the way in."""

# Readers of code write this in place of any part of a statement that they cannot work out.
UNKNOWN = "__unknown__"
# Readers of dbt models put this in place of the SQL of an ephemeral model, which is a table of its own.
EXTERNAL_CTE = "__external__"
