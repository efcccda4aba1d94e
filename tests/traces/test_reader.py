import csv
import gzip
import json
import random
from pathlib import Path

import pytest

from gatewright.traces.sources import shards
from kit import DATA, LIMIT, OVER, cli, gate, json_lines, needs_data, refused, tally, write_jsonl
from spans import arrive, export, said, turn
from standin import Logs

FRAMEWORKS = DATA / "frameworks"
FIELDS = ("trace_id", "query", "reply", "calls", "usage")


def read(*paths):
    return sorted(json_lines("runs", *paths), key=lambda run: run["trace_id"])


def names(run):
    return sorted(call["name"] for call in run["calls"] or ())


@needs_data
@pytest.mark.parametrize("folder", sorted(p.name for p in FRAMEWORKS.glob("*/") if "content-off" not in p.name))
def test_each_framework(folder):
    runs = {run["trace_id"]: run for run in read(*sorted((FRAMEWORKS / folder).glob("*.otlp.jsonl")))}
    turns = json.loads((FRAMEWORKS / folder / "expected.json").read_text())
    assert len(runs) == len(turns)
    for expected in turns:
        run = runs[expected["trace_id"]]
        assert (run["query"], run["reply"].strip(), names(run)) == (
            expected["user"],
            expected["response"],
            names({"calls": expected["tool_calls"]}),
        )
        assert run["usage"]["input_tokens"] == expected["usage"]["input_tokens"] and not run["missing"]


@needs_data
@pytest.mark.parametrize(
    "envelopes",
    sorted(map(str, FRAMEWORKS.glob("*/appinsights.envelopes.jsonl"))),
    ids=lambda path: Path(path).parent.name,
)
def test_application_insights_envelopes_read_as_otlp_does(envelopes):
    def essence(path):
        return [
            (r["query"], r["reply"], r["agent_version"], [(c["args"], c["ok"], c["step"]) for c in r["calls"]])
            for r in read(path)
        ]

    assert essence(envelopes) == essence(Path(envelopes).with_name("traces.otlp.jsonl"))


@needs_data
def test_public_exports():
    for name, expected in json.loads((DATA / "exports-expected.json").read_text()).items():
        (run,) = read(DATA / name)
        assert names(run) == sorted(expected["tools"]) and expected["query"] in run["query"], name


@needs_data
@pytest.mark.parametrize(
    "folder", ["agent-framework", "azure-ai-projects", "langgraph", "openai-agents", "pydantic-ai", "strands"]
)
def test_order_looks_back_over_the_conversation(folder):
    clause = {"id": "ORDER", "class": "C3", "order": ["lookup_order", "process_refund"]}
    assert set(tally(gate([clause], FRAMEWORKS / folder / "traces.otlp.jsonl"), "ORDER")) == {"pass"}


@needs_data
def test_content_capture_that_is_off_is_named_and_proves_nothing():
    path = FRAMEWORKS / "agent-framework-content-off/traces.otlp.jsonl"
    assert "ENABLE_SENSITIVE_DATA" in cli("runs", path).stderr and "ENABLE_SENSITIVE_DATA" in refused("harvest", path)
    limit = LIMIT | {"each_call": {"tool": "process_refund", "require": "args.amount <= 100"}}
    assert tally(gate([limit], path), "LIMIT") == {"unknown": 4, "not_applicable": 3}


@needs_data
def test_protobuf_and_files_without_agent_runs():
    folder = FRAMEWORKS / "agent-framework"
    assert read(folder / "traces.otlp.pb") == read(folder / "traces.otlp.jsonl")
    assert "no span of an agent" in refused("runs", DATA / "traces-otlp-spec/trace.json")


def test_arguments_come_from_the_models_output_and_definitions_are_not_calls():
    asked = [
        {
            "role": "assistant",
            "parts": [{"type": "tool_call", "id": "k1", "name": "refund", "arguments": {"amount": 900}}],
        }
    ]
    tool, root = turn(
        0,
        "Hi",
        OVER,
        **{"gen_ai.output.messages": asked + said("assistant", "ok"), "gen_ai.tool.definitions": [{"name": "wipe"}]},
    )
    del tool["attributes"]["gen_ai.tool.call.arguments"]
    (run,) = read(arrive([tool, root]))
    assert [(call["name"], call["args"]) for call in run["calls"]] == [("refund", {"amount": 900})]


def test_cut_off_messages_and_failed_runs_are_marked():
    (cut,), (failed,) = turn(0, **{"gen_ai.output.messages": '[{"role": "assistant", "par'}), turn(1)
    runs = read(arrive([cut, failed | {"status": {"code": 2, "message": "cancelled"}}]))
    assert (runs[0]["reply"], runs[0]["calls"], runs[1]["error"]) == (None, None, "cancelled")


def test_every_container_gives_the_same_run():
    spans, logs = turn(0, "Refund it", OVER), Logs()
    logs.ingest(spans, 0)
    rows = [row for _, row in logs.spans]
    tables = [
        {"columns": [{"name": name} for name in table[0]], "rows": [list(row.values()) for row in table]}
        for table in (rows, logs.content)
    ]
    Path("query.json").write_text(json.dumps({"tables": tables}))
    Path("pretty.json").write_text(json.dumps(export(spans), indent=2), encoding="utf-16")
    Path("lines.jsonl.gz").write_bytes(gzip.compress(json.dumps(export(spans)).encode()))
    dumps = [
        {
            "name": s["name"],
            "context": {"trace_id": f"0x{s['traceId']}", "span_id": s["spanId"]},
            "parent_id": s["parentSpanId"],
        }
        | {"start_time": s["startTimeUnixNano"], "end_time": s["endTimeUnixNano"], "attributes": s["attributes"]}
        for s in spans
    ]
    Path("console.json").write_text("\n".join(json.dumps(dump, indent=4) for dump in dumps))
    with Path("portal.csv").open("w", encoding="utf-8-sig", newline="") as file:
        lines = [
            [
                "21.09.2026, 14:13:20,001",
                s["traceId"],
                s["spanId"],
                s["parentSpanId"],
                s["name"],
                json.dumps(s["attributes"]),
            ]
            for s in spans
        ]
        csv.writer(file).writerows(
            [["timestamp [UTC]", "operation_Id", "id", "operation_ParentId", "name", "customDimensions"], *lines]
        )
    for name in ("query.json", "pretty.json", "lines.jsonl.gz", "console.json", "portal.csv"):
        (run,) = read(name)
        assert (run["query"], run["reply"], run["calls"][0]["args"]) == ("Refund it", "good", {"amount": 950}), name


def test_torn_and_foreign_lines_are_reported_without_their_text():
    arrive(turn(0))
    Path("live.jsonl").write_text(
        Path("live.jsonl").read_text() + '{"resourceSpans": [{"Ines Okafor\n{"resourceMetrics": []}\n'
    )
    done = cli("runs", arrive(turn(1)), "--json")
    assert (
        len(done.stdout.splitlines()) == 2
        and "line 2" in done.stderr
        and "line 3" in done.stderr
        and "Okafor" not in done.stderr
    )
    assert "OTLP metrics" in refused("runs", write_jsonl("m.jsonl", [{"resourceMetrics": []}]))


def test_shards_in_other_processes_read_scattered_traces_as_one_pass_does(monkeypatch):
    spans = [span for n in range(120) for span in turn(n, f"Question {n}", ("lookup", {"n": n}), OVER)]
    random.Random(1).shuffle(spans)
    Path("traces").mkdir()
    for n in range(0, len(spans), 4):
        arrive(spans[n : n + 4], path=f"traces/{n % 3}.jsonl")
    whole = read("traces")
    monkeypatch.setattr(shards, "SHARD_BYTES", 20_000)
    assert read("traces/*.jsonl") == whole and [len(run["calls"]) for run in whole] == [2] * 120
