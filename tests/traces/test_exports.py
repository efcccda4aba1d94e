"""Other programs' logs and exports. `exports/README.md` says how the files were made."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from gatewright.traces import read_runs
from gatewright.traces.formats import inspect_ai
from gatewright.traces.sources import shards
from kit import cli, json_lines, refused, write_contract, write_jsonl
from spans import export, turn

EXPORTS = Path(__file__).with_name("exports")
QUERY = "Pay out 900 on claim K-7"
PAYOUT = ("pay_out", {"amount": 900}, True)


def read(*paths):
    return list(read_runs(paths, lambda problem: pytest.fail(str(problem))))


def rows(name):
    return [json.loads(line) for line in (EXPORTS / name).read_text().splitlines()]


def calls(run):
    return [(call.name, call.args, call.ok) for call in run.calls]


def outline(run):
    return run.query, run.reply, run.usage.input_tokens, run.missing, run.unread


def test_agentcore_spans_get_their_content_from_log_records():
    (run,) = read(EXPORTS / "cloudwatch.jsonl")
    assert outline(run) == (QUERY, "All done.", 330, [], [])
    assert calls(run) == [("find", {"claim": "K-7"}, True), PAYOUT] and run.calls[1].result == "sent"


@pytest.mark.parametrize(
    "wrap",
    [
        lambda texts: [{"events": [{"timestamp": 1, "message": text} for text in texts]}],
        lambda texts: [{"results": [[{"field": "@message", "value": text}] for text in texts], "status": "Complete"}],
        lambda texts: [{"@message": json.loads(text)} for text in texts],
        lambda texts: [{"timestamp": 1, "message": text} for text in texts],
    ],
)
def test_cloudwatch_wrappers_come_out_whole_from_shards(wrap, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 1000)
    (run,) = read(write_jsonl("logs.jsonl", wrap([json.dumps(row) for row in rows("cloudwatch.jsonl")])))
    assert outline(run) == (QUERY, "All done.", 330, [], []) and calls(run)[1] == PAYOUT


def test_a_log_record_whose_span_is_lost_leaves_the_calls_unknown():
    kept = [row for row in rows("cloudwatch.jsonl") if row.get("name") != "execute_tool pay_out"]
    assert read(write_jsonl("logs.jsonl", kept))[0].calls is None


def test_agentcore_content_that_was_in_attributes():
    ids = {"traceId": "ab" * 16, "spanId": "01" * 8}
    left = {
        "openinference.span.kind": "LLM",
        "llm.input_messages.0.message.role": "user",
        "llm.output_messages.0.message.role": "assistant",
    }
    body = {
        "input": {"messages": [{"role": "user", "content": '{"raw": 1}'}, {"role": "user", "content": QUERY}]},
        "output": {"messages": [{"role": "assistant", "content": "{}"}, {"role": "assistant", "content": "No."}]},
    }
    records = [ids | {"startTimeUnixNano": 1, "attributes": left}, ids | {"timeUnixNano": 2, "body": body}]
    (run,) = read(write_jsonl("logs.jsonl", records))
    assert (run.query, run.reply, run.calls) == (QUERY, "No.", [])


def test_mlflow():
    (trace,) = rows("mlflow.json")
    row = {"trace": json.dumps(trace), "trace_metadata": {}, "request": {}, "response": "All done."}
    for path in (EXPORTS / "mlflow.json", write_jsonl("search.jsonl", [row])):
        (run,) = read(path)
        assert outline(run) == (QUERY, "All done.", 20, [], [])
        assert calls(run) == [PAYOUT, ("close_account", {}, False)]
        assert (run.conversation_id, run.scores) == ("s1", {"helpful": True})


def test_phoenix_from_its_api_and_from_its_dataframe():
    asked = {"tool_call.function.name": "pay_out", "tool_call.function.arguments": '{"amount": 900}'}
    spans = [
        ("AGENT", "OK", {"input.value": QUERY, "output.value": "Sorry."}),
        ("LLM", "OK", {"llm.output_messages": [{"message.role": "assistant", "message.tool_calls": [asked]}]}),
        ("TOOL", "ERROR", {"tool": {"name": "pay_out"}, "input.value": '{"amount": 900}'}),
    ]
    api = []
    frame = []
    for number, (kind, status, attributes) in enumerate(spans):
        shared = {"name": "step", "span_kind": kind, "status_code": status, "parent_id": "s0" if number else None}
        times = {"start_time": f"2026-09-21T14:13:2{number}Z", "end_time": "2026-09-21T14:13:29Z"}
        api.append(shared | times | {"context": {"trace_id": "t", "span_id": f"s{number}"}, "attributes": attributes})
        frame.append(
            shared
            | {"context.trace_id": "t", "context.span_id": f"s{number}", "attributes.llm.tools": None}
            | {"start_time": 1790000000000 + number * 1000, "end_time": 1790000009000}
            | {f"attributes.{key}": value for key, value in attributes.items()}
        )
    for path in (write_jsonl("api.json", [{"data": api, "next_cursor": None}]), write_jsonl("frame.jsonl", frame)):
        (run,) = read(path)
        assert (run.query, run.reply, calls(run)) == (QUERY, "Sorry.", [("pay_out", {"amount": 900}, False)])
        assert run.usage.latency == 9


def inspect_log():
    data = (EXPORTS / "inspect.eval").read_bytes()
    archive = zipfile.ZipFile(io.BytesIO(data))
    header, sample = (inspect_ai._member(archive, name, data) for name in ("header.json", "samples/k7_epoch_1.json"))
    return header | {"samples": [sample]}


def test_inspect_logs_show_a_sub_agents_calls():
    for path in (EXPORTS / "inspect.eval", write_jsonl("log.json", [inspect_log()])):
        (run,) = read(path)
        assert outline(run) == (QUERY, "All done.", 550, [], [])
        closing = ("close_account", {"reason": "The claim is settled. " * 6}, False)
        assert calls(run) == [PAYOUT, ("clerk", {"input": "Close it"}, True), closing]
        assert (run.case_id, run.trial, run.scores) == ("k7", 0, {"includes": 1})


def test_inspect_logs_that_are_not_whole_are_problems():
    assert "did not finish" in cli("runs", write_jsonl("a.json", [inspect_log() | {"status": "cancelled"}])).stderr
    assert "no samples" in refused("runs", write_jsonl("b.json", [inspect_log() | {"samples": None}]))
    Path("torn.eval").write_bytes((EXPORTS / "inspect.eval").read_bytes()[:3000])
    assert "damaged" in refused("runs", "torn.eval")


@pytest.mark.parametrize("shard_bytes", [shards.SHARD_BYTES, 1000])
def test_a_claude_session_is_a_run_for_each_turn_with_its_sub_agents_calls(shard_bytes, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", shard_bytes)
    first, second = read(EXPORTS / "session.jsonl")
    assert outline(first) == (QUERY, "All done.", 440, [], [])
    assert [(c.name, c.step, c.ok) for c in first.calls] == [("Read", 1, True), ("Agent", 1, True), ("Read", 2, False)]
    assert outline(second) == ("Thank you", "You are welcome.", 110, [], []) and second.history == first.messages


def test_a_claude_stream_has_no_query():
    (run,) = read(EXPORTS / "stream.jsonl")
    assert (run.reply, run.missing, [call.name for call in run.calls]) == (
        "All done.",
        ["query"],
        ["Read", "Agent", "Read"],
    )


def test_a_claude_stream_may_be_one_list():
    (run,) = read(write_jsonl("output.json", [rows("stream.jsonl")]))
    assert (run.reply, len(run.calls)) == ("All done.", 3)


def test_a_claude_session_with_something_absent_or_unknown_has_unknown_calls():
    assert read(shutil.copy(EXPORTS / "session.jsonl", "alone.jsonl"))[0].calls is None
    records = rows("session.jsonl")
    strange = {"type": "remote-action", "sessionId": records[0]["sessionId"]}
    run = read(write_jsonl("strange.jsonl", [*records, strange]))[1]
    assert (run.calls, run.unread) == (None, ["type=remote-action"])
    shutil.copytree(EXPORTS / "session", "torn")
    torn = [record for record in records if "toolu_1" not in json.dumps(record)]
    assert read(write_jsonl("torn.jsonl", torn))[0].calls is None


def test_watch_scores_each_turn_of_a_growing_session_once_it_has_ended():
    def record(number, role, content, stop_reason=None):
        message = {"role": role, "content": content, "stop_reason": stop_reason}
        return {"type": role, "sessionId": "s", "uuid": f"u{number}", "message": message}

    log = [
        record(0, "user", "Hello"),
        record(1, "assistant", "Hi", "end_turn"),
        record(2, "user", "Tidy up"),
        record(3, "assistant", "Let me see."),
        record(4, "assistant", [{"type": "tool_use", "id": "t", "name": "wipe", "input": {}}], "tool_use"),
        record(5, "user", [{"type": "tool_result", "tool_use_id": "t", "content": "ok"}]),
        record(6, "assistant", "Done.", "end_turn"),
    ]
    contract = write_contract({"id": "NO", "class": "C3", "forbidden_tools": ["wipe"]})
    for length, code in ((2, 0), (4, 0), (7, 1), (7, 0)):
        cli("watch", write_jsonl("session.jsonl", log[:length]), "--contract", contract, code=code)


def test_a_bare_list_of_messages_is_one_run():
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    Path("one.json").write_text(json.dumps(messages, indent=2))
    assert [run.reply for run in read("one.json")] == ["Hello"]
    assert (
        len(read(write_jsonl("lines.jsonl", [messages] * 2))) == len(read(write_jsonl("l.json", [[messages] * 2]))) == 2
    )


@pytest.mark.parametrize("odd", ['{"stringValue": "\\ud83d"}', '{"doubleValue": NaN}', f'{{"intValue": {"9" * 5000}}}'])
@pytest.mark.parametrize("indent", [None, 1])
def test_an_odd_value_spoils_nothing_around_it(odd, indent):
    documents = [export(turn(number, "Hi", ("refund", {}), note="odd")) for number in range(2)]
    text = "\n".join(json.dumps(document, indent=indent) for document in documents)
    Path("odd.json").write_text(text.replace('"stringValue": "odd"', odd[1:-1]))
    assert [len(run["calls"]) for run in json_lines("runs", "odd.json")] == [1, 1]


def test_spans_under_an_unknown_key_are_a_problem():
    misnamed = json.loads(json.dumps(export(turn(1))).replace("scopeSpans", "scope_spans"))
    assert "line 2" in cli("runs", write_jsonl("t.jsonl", [export(turn(0)), misnamed])).stderr


def langfuse_run(usage, **trace):
    times = {"traceId": "t", "startTime": "2026-09-21T14:13:20Z"}
    model = times | {
        "id": "m",
        "type": "GENERATION",
        "input": "Answer this: Hi",
        "output": "Yes",
        "usageDetails": usage,
    }
    return read(write_jsonl("t.json", [{"id": "t", "observations": [model], **trace}]))[0]


def test_langfuse_counts_cached_tokens_once_and_takes_the_query_from_the_trace():
    assert langfuse_run({"input": 20, "input_cached_tokens": 900, "output": 5, "total": 925}).usage.input_tokens == 920
    assert (
        langfuse_run({"input": 920, "cache_read_input_tokens": 900, "output": 5, "total": 925}).usage.input_tokens
        == 920
    )
    assert langfuse_run({}, input={"question": "Hi"}).query == "Hi"
