"""`dbt://DIR`: a project, or a folder that holds manifest.json."""
