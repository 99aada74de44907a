"""What the reader cannot see. Causes never quote an argument's value, which may be a secret."""

from __future__ import annotations

from datalineage.graph.facts import Finding
from datalineage.pycode.text import Origin
from datalineage.sources.request import Request

_REMEDIES = {
    "airflow_file_unreadable": "Mend the file, or list it in .airflowignore if it defines no DAG.",
    "airflow_code_not_followed": "Check by hand whether it makes tasks, or spell them out in the DAG file.",
    "airflow_task_opaque": "Check it by hand, or declare the tables that it reads in a dbt exposure.",
    "airflow_sql_unknown": "Write the SQL and its tables in the DAG file, or in a .sql file beside it.",
    "airflow_template_unknown": "Give the template the values that it needs through `params`.",
}


def blind_spot(request: Request, node_id: str | None, code: str, cause: str, origin: Origin) -> Finding:
    file = request.relative(origin.file)
    return Finding(node_id, code, cause, _REMEDIES[code], file, origin.line, blind=True)
