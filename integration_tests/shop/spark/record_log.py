"""Runs a job on a local Spark and keeps its event log, less whatever describes the machine.

Usage: python record_log.py TABLES.sql JOB.py LOG_FOLDER [SPARK-SUBMIT OPTION...]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pyspark
import zstandard

KEPT_EVENTS = (
    "SparkListenerLogStart",
    "SparkListenerApplicationStart",
    "SparkListenerSQLExecutionStart",
    "SparkListenerSQLAdaptiveExecutionUpdate",
    "SparkListenerSQLExecutionEnd",
    "SparkListenerApplicationEnd",
)
NEUTRAL_FIELDS = {"User": "spark", "description": "", "details": "", "modifiedConfigs": {}}
SETTINGS = (
    "spark.master=local[1]",
    "spark.ui.enabled=false",
    "spark.driver.host=127.0.0.1",
    # The catalog has to outlive the process that fills it.
    "spark.sql.catalogImplementation=hive",
)


def run_spark(program: str, folder: Path, *arguments: str) -> None:
    home = Path(pyspark.__file__).parent
    settings = [word for setting in SETTINGS for word in ("--conf", setting)]
    variables = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    command = [home / "bin" / program, *settings, *arguments]
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)


def scrub(log: str, folder: Path) -> str:
    lines = []
    for event in map(json.loads, log.replace(str(folder), "/data").splitlines()):
        if event["Event"].endswith(KEPT_EVENTS):
            event |= {key: value for key, value in NEUTRAL_FIELDS.items() if key in event}
            # The rest of an error is a stack trace.
            if event.get("errorMessage"):
                event["errorMessage"] = event["errorMessage"].splitlines()[0]
            lines.append(json.dumps(event, separators=(",", ":")) + "\n")
    return "".join(lines)


def record(tables: Path, job: Path, destination: Path, options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        logs = folder / "logs"
        logs.mkdir()
        run_spark("spark-sql", folder, "-f", str(tables))
        logging = ["--conf", "spark.eventLog.enabled=true", "--conf", f"spark.eventLog.dir={logs}"]
        run_spark("spark-submit", folder, *logging, *options, str(job))

        for log in logs.rglob("*local-*"):
            if log.is_file() and not log.name.startswith("."):
                copy = destination / log.relative_to(logs)
                copy.parent.mkdir(parents=True, exist_ok=True)
                opener = zstandard.open if log.suffix == ".zstd" else open
                with opener(log, "rt") as original, opener(copy, "wt") as scrubbed:
                    scrubbed.write(scrub(original.read(), folder))


if __name__ == "__main__":
    tables, job, destination = (Path(argument).resolve() for argument in sys.argv[1:4])
    record(tables, job, destination, sys.argv[4:])
