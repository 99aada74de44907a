"""The shop's log, stored and damaged in every way."""

import gzip
import json

import pytest
import zstandard

from datalineage.errors import LineageError

JOB = "job.spark.churn_features"


@pytest.fixture(scope="module")
def log(shop_logs):
    with zstandard.open(next(shop_logs.glob("*/events_*"))) as stream:
        return stream.read()


@pytest.fixture(scope="module")
def flows(read_logs, shop_logs):
    return read_logs(shop_logs).flows


def frame_per_line(log):
    return b"".join(map(zstandard.compress, log.splitlines(keepends=True)))


def summary(facts):
    return [(finding.node_id, finding.code, finding.cause, finding.blind) for finding in facts.findings]


@pytest.mark.parametrize("encode", [bytes, gzip.compress, zstandard.compress, frame_per_line])
def test_codecs_are_known_by_content(read_logs, tmp_path, log, flows, encode):
    file = tmp_path / "app-1"
    file.write_bytes(encode(log))
    facts = read_logs(file)
    assert (facts.flows, facts.findings) == (flows, [])


def test_rolled_files_are_read_in_numeric_order(read_logs, tmp_path, log, flows):
    for number, line in enumerate(log.splitlines(keepends=True), start=7):
        (tmp_path / f"events_{number}_app-1").write_bytes(line)
    facts = read_logs(tmp_path)
    assert (facts.flows, facts.findings) == (flows, [])


def test_runs_of_one_application_are_one_job(read_logs, tmp_path, log, flows):
    (tmp_path / "app-1").write_bytes(log)
    (tmp_path / "app-2").write_bytes(log.replace(b'"App Name":"churn_features"', b'"App Name":"Churn Features"'))
    (tmp_path / "app-3").write_bytes(log.replace(b'"App Name":"churn_features"', b'"App Name":"other"'))
    (tmp_path / "notes.txt").write_text("not a log")
    facts = read_logs(tmp_path)
    assert [(node.node_id, node.name) for node in facts.nodes] == [
        (JOB, "Churn Features"),
        ("job.spark.other", "other"),
    ]
    assert [flow for flow in facts.flows if flow.via_id == JOB] == flows
    assert facts.findings == []


@pytest.mark.parametrize(
    ("cut", "damage"),
    [
        (lambda log: log[: log.rindex(b'"errorMessage"')], "app-1 is cut short or damaged"),
        (lambda log: gzip.compress(log)[:-4], "app-1 is cut short or damaged"),
        (lambda log: frame_per_line(log)[:-70], "it stops before the application's end"),
    ],
)
def test_a_cut_log_keeps_what_it_has(read_logs, tmp_path, log, flows, cut, damage):
    (tmp_path / "app-1").write_bytes(cut(log))
    facts = read_logs(tmp_path)
    assert facts.flows == flows
    assert summary(facts) == [(JOB, "spark_log_incomplete", f"The event log is incomplete: {damage}.", True)]


def test_a_file_that_does_not_decompress_is_a_finding(read_logs, tmp_path, log):
    (tmp_path / "app-1").write_bytes(zstandard.compress(log)[:4] + b"\xff" * 100)
    cause = "The event log is incomplete: app-1 is cut short or damaged."
    assert summary(read_logs(tmp_path)) == [(None, "spark_log_incomplete", cause, True)]


def test_a_running_application_is_not_blind_if_an_earlier_run_finished(read_logs, tmp_path, log):
    (tmp_path / "app-1").write_bytes(log)
    (tmp_path / "app-2.inprogress").write_bytes(b"".join(log.splitlines(keepends=True)[:4]))
    cause = "The event log is incomplete: it stops before the application's end."
    assert summary(read_logs(tmp_path)) == [(JOB, "spark_log_incomplete", cause, False)]


def test_a_compacted_log_is_incomplete(read_logs, tmp_path, log):
    (tmp_path / "events_3_app-1.compact").write_bytes(log)
    cause = "The event log is incomplete: the history server has compacted it, which drops finished queries."
    assert summary(read_logs(tmp_path)) == [(JOB, "spark_log_incomplete", cause, True)]


@pytest.mark.parametrize(("magic", "codec"), [(b"LZ4Block", "lz4"), (b"\x82SNAPPY\0", "snappy")])
def test_another_codec_is_a_finding(read_logs, tmp_path, magic, codec):
    (tmp_path / f"app-1.{codec}").write_bytes(magic + bytes(20))
    cause = f"The event log is compressed with {codec}, which cannot be read."
    assert summary(read_logs(tmp_path)) == [(None, "spark_log_codec", cause, True)]


def test_a_job_without_queries_is_blind(read_logs, tmp_path, log):
    lines = [line for line in log.splitlines(keepends=True) if b"SparkListenerSQL" not in line]
    (tmp_path / "app-1").write_bytes(b"".join(lines))
    found = [(finding.node_id, finding.code, finding.blind) for finding in read_logs(tmp_path).findings]
    assert found == [(JOB, "spark_no_queries", True)]


def test_a_cut_plan_falls_back_to_tables(read_logs, tmp_path, log, flows):
    events = [json.loads(line) for line in log.splitlines()]
    for event in events:
        if "WriteFiles" in event.get("physicalPlanDescription", ""):
            event["physicalPlanDescription"] = event["physicalPlanDescription"][:900] + "... 2000 more characters"
    (tmp_path / "app-1").write_text("".join(json.dumps(event) + "\n" for event in events))
    facts = read_logs(tmp_path)
    assert [(flow.parent_id, flow.child_id, [use.kind for use in flow.uses]) for flow in facts.flows] == [
        (flow.parent_id, flow.child_id, ["mention", "opaque"]) for flow in flows
    ]
    assert [finding.code for finding in facts.findings] == ["spark_plan_unformatted"]


@pytest.mark.parametrize("files", [{}, {"job.py": b"print(1)"}, {"rows.csv.gz": gzip.compress(b"a,b\n")}])
def test_a_folder_without_a_log_is_an_error(read_logs, tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(LineageError, match="holds no Spark event log"):
        read_logs(tmp_path)
