"""Reads `spark://PATH`: an event log, a rolling folder, or a folder of many."""

from __future__ import annotations

from collections import defaultdict

from datalineage.errors import LineageError
from datalineage.graph.facts import Facts, Finding, job_id
from datalineage.sources.request import Request
from datalineage.sources.spark import findings
from datalineage.sources.spark.events import EventLog
from datalineage.sources.spark.executions import describe
from datalineage.sources.spark.job import Job
from datalineage.sources.spark.log_files import NotAnEventLog, UnsupportedCodec, find_logs


def read(request: Request) -> Facts:
    jobs: dict[str, Job] = defaultdict(Job)
    names: dict[str, str] = {}
    finished: set[str] = set()
    incomplete: list[tuple[str | None, str, str]] = []
    unreadable: list[Finding] = []

    for path, files in find_logs(request.path).items():
        file, log = request.relative(path), EventLog(files)
        try:
            for execution in log.executions():
                if log.name and (query := describe(execution)):
                    jobs[job_id("spark", log.name)].add(query, file)
        except NotAnEventLog:
            continue
        except UnsupportedCodec as codec:
            unreadable.append(findings.unsupported_codec(str(codec), file))
            continue
        except OSError as error:
            raise LineageError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error

        if not log.name:
            incomplete.append((None, log.damage or "it lacks the application's start", file))
            continue
        job = job_id("spark", log.name)
        names[job] = log.name
        if log.damage:
            incomplete.append((job, log.damage, file))
        else:
            finished.add(job)

    if not (names or incomplete or unreadable):
        raise LineageError(
            f"{request.path} holds no Spark event log. Run the job with spark.eventLog.enabled=true, "
            "and name the folder in spark.eventLog.dir."
        )

    facts = Facts(findings=unreadable)
    for job, name in sorted(names.items()):
        facts.extend(jobs[job].facts(name, request.now))
    for owner, damage, file in incomplete:
        facts.findings.append(findings.incomplete_log(owner, damage, file, blind=owner not in finished))
    return facts
