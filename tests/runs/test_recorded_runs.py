import gzip
import json
from pathlib import Path

import pytest

from kit import DATA, cli, json_lines, needs_data, recorded, refused, write_jsonl


def read(*rows):
    return json_lines("runs", write_jsonl("runs.jsonl", rows))


def calls(*messages):
    (run,) = read({"case_id": "a", "messages": [{"role": "user", "content": "Hi"}, *messages]})
    return [(call["name"], call["args"], call["result"], call["step"]) for call in run["calls"]]


def asks(*functions, call_id="same"):
    return {"role": "assistant", "tool_calls": [{"id": call_id, "function": function} for function in functions]}


@pytest.mark.parametrize(
    ("arguments", "parsed"),
    [
        ({"amount": 9}, {"amount": 9}),
        (json.dumps(json.dumps({"amount": 9})), {"amount": 9}),
        ("{'amount': 9, 'rush': True}", {"amount": 9, "rush": True}),
        ('{"amount": 9', '{"amount": 9'),
        ("opening hours", "opening hours"),
        ("", {}),
    ],
)
def test_arguments_are_decoded_or_kept_as_text(arguments, parsed):
    assert read(recorded("a", ("refund", arguments)))[0]["calls"][0]["args"] == parsed


def test_results_find_their_calls_when_ids_repeat():
    first, second = {"name": "a", "arguments": "{}"}, {"name": "b", "arguments": "{}"}
    results = [{"role": "tool", "tool_call_id": "same", "content": text} for text in ("one", "two", "three")]
    found = calls(asks(first), results[0], asks(first, second), *results[1:])
    assert found == [("a", {}, "one", 1), ("a", {}, "two", 2), ("b", {}, "three", 2)]


def test_results_find_their_calls_by_name_without_ids():
    asked = asks({"name": "a", "arguments": "{}"}, {"name": "b", "arguments": "{}"}, call_id=None)
    results = [{"role": "tool", "name": name, "content": f"from {name}"} for name in "ba"]
    assert calls(asked, *results) == [("a", {}, "from a", 1), ("b", {}, "from b", 1)]


@pytest.mark.parametrize(
    "messages",
    [
        [
            {
                "role": "assistant",
                "content": [{"type": "tool_call", "tool_call_id": "1", "name": "find", "arguments": {"id": 7}}],
            },
            {"role": "tool", "tool_call_id": "1", "content": [{"type": "tool_result", "tool_result": {"n": 1}}]},
        ],
        [
            {"type": "function_call", "call_id": "1", "name": "find", "arguments": '{"id": 7}'},
            {"type": "function_call_output", "call_id": "1", "output": '{"n": 1}'},
        ],
        [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "find", "input": {"id": 7}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": '{"n": 1}'}]},
        ],
        [
            {"role": "assistant", "function_call": {"name": "find", "arguments": '{"id": 7}'}},
            {"role": "function", "name": "find", "content": '{"n": 1}'},
        ],
    ],
    ids=["foundry", "responses", "anthropic", "legacy"],
)
def test_message_forms_read_alike(messages):
    assert calls(*messages) == [("find", {"id": 7}, {"n": 1}, 1)]


def test_calls_asked_for_before_any_result_share_a_step():
    asked = [asks({"name": name, "arguments": "{}"}, call_id=name) for name in "ab"]
    results = [{"role": "tool", "tool_call_id": name, "content": "done"} for name in "ab"]
    assert [step for *_, step in calls(*asked, *results)] == [1, 1]


def test_a_plain_response_is_no_tool_evidence():
    bare, empty = read({"query": "Hi", "response": "Done."}, recorded("b"))
    assert (bare["calls"], bare["reply"], empty["calls"]) == (None, "Done.", [])


def test_failed_calls_are_marked():
    (run,) = read(recorded("a", ("a", {}, "Error: no seats"), ("b", {}, {"error": "denied"}), ("c", {}, "Errors: 0")))
    assert [call["ok"] for call in run["calls"]] == [False, False, True]


def test_an_unreadable_field_errors_the_run_and_keeps_its_calls():
    (run,) = read(recorded("a", ("refund", {"amount": 950}), trial="first"))
    assert "`trial`" in run["error"] and run["calls"][0]["name"] == "refund"


def test_files_read_alike_however_they_are_saved():
    rows = [recorded("a", ("find", {"city": "Zürich"})), recorded("b")]
    clean = read(*rows)
    lines = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    Path("windows.jsonl").write_bytes(lines.encode("utf-8-sig"))
    Path("pretty.json").write_text(json.dumps(rows, indent=2))
    Path("packed.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    assert [json_lines("runs", name) for name in ("windows.jsonl", "pretty.json", "packed.jsonl.gz")] == [clean] * 3


def test_a_torn_line_is_reported_and_the_rest_is_read():
    Path("runs.jsonl").write_text('{"case_id": "torn", "mess\n' + json.dumps(recorded("whole")))
    done = cli("runs", "runs.jsonl")
    assert "case whole" in done.stdout and "runs.jsonl, line 1" in done.stderr


def test_a_file_without_runs_is_refused():
    assert "other.jsonl" in refused("runs", write_jsonl("other.jsonl", [{"price": 3}]))
    assert "no such file" in refused("runs", "absent.jsonl")


@needs_data
@pytest.mark.parametrize(
    ("name", "count", "errors"),
    [
        ("tau-airline-gpt4o/gpt-4o-airline.json.gz", 200, 0),
        ("tau-retail-variants/assertions-no-postcondition.json.gz", 100, 5),
        ("tau2-airline-models/gpt-4o-2024-11-20.json.gz", 50, 0),
        ("foundry-samples/azure-ai-evaluation/sample_synthetic_conversations.jsonl", 90, 0),
    ],
)
def test_public_results_are_read_whole(name, count, errors):
    runs = json_lines("runs", DATA / name)
    made = [call for run in runs for call in run["calls"]]
    assert (len(runs), sum(bool(run["error"]) for run in runs)) == (count, errors)
    assert made and all(isinstance(call["args"], dict) and call["ok"] is not None for call in made)
