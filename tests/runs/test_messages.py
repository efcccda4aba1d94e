import json
from pathlib import Path

import agent_framework as af
import anthropic.types as claude
import langchain_core.messages as lc
import pytest
from openai.types.responses import ResponseComputerToolCall, response_output_item

from gatewright.datasets import Versions
from gatewright.runs import Case, parse_result
from gatewright.runs.json_values import as_json, as_text, decode_json
from gatewright.store import Store
from gatewright.traces.assembly.messages import SpanMessages
from gatewright.traces.formats.plain import is_message, read_plain
from kit import DATA, needs_data, recorded, refused, write_jsonl

USER = {"role": "user", "content": "Hi"}
REPLY = {"role": "assistant", "content": "Done."}
PAY = {"name": "pay", "arguments": '{"amount": 90}'}
HIDDEN = {"role": "assistant", "content": "", "invocations": [PAY]}


def read(*items, **fields):
    return read_plain({"messages": [USER, *as_json(items)], **fields})


def calls_in(run):
    return [(call.name, call.args, call.result, call.ok) for message in run.messages for call in message.calls]


@pytest.mark.parametrize(
    ("item", "name"),
    [
        (HIDDEN, "invocations"),
        ({"role": "critic", "content": "No."}, "role"),
        ({"role": "marta", "content": "No."}, "role"),
        ({"role": "assistant", "content": [{"Marta_Silva": "x", "gb29NWBK60161331926819": "y"}]}, "unnamed"),
        ({"role": "assistant", "content": f"<tool_call>{json.dumps(PAY)}</tool_call>"}, "tool_call"),
        ({"role": "assistant", "content": f"[TOOL_CALLS]{json.dumps([PAY])}"}, "tool_call"),
        (REPLY | {"context": {"tool_calls": [PAY]}}, "context"),
        (REPLY | {"provider_specific_fields": {"mcp_tool_calls": [PAY]}}, "provider_specific_fields"),
        (REPLY | {"step_id": json.dumps(PAY)}, "step_id"),
        ({"role": "assistant", "content": [{"type": "action", "do": "pay"}]}, "action"),
        ({"role": "assistant", "content": [{"type": "text", "text": "Hi", "then": PAY}]}, "then"),
        ({"role": "assistant", "content": [{"type": "data-step", "data": PAY}]}, "data-step"),
        ({"role": "assistant", "type": "handoff", "name": "pay"}, "handoff"),
        ({"role": "assistant", "tool_calls": [7]}, "tool_calls"),
        ({"type": "ai", "content": "", "additional_kwargs": {"calls": [PAY]}}, "calls"),
        ({"role": "user", "content": "", "tool_calls": [PAY]}, "tool_calls"),
        ({"role": "tool", "tool_call_id": "nobody", "content": "paid"}, "tool_result"),
        ({"type": "item_reference", "id": "fc_1"}, "item_reference"),
        ({"type": "mcp_call", "arguments": "{}"}, "mcp_call"),
        ("Paid.", "str"),
    ],
)
def test_what_is_not_understood_is_named_and_the_calls_that_were_read_are_kept(item, name):
    run = read(*recorded("a", ("find", {}))["messages"][1:3], item, REPLY)
    assert (run.unread, run.missing, run.reply) == ([name], ["calls"], "Done.")
    assert calls_in(run) == [("find", {}, "done", True)]


def test_an_application_may_label_its_messages():
    labels = {"weight": 1, "ts": 17.5, "user_id": "u1", "latencyMs": 12, "provider_data": {"model": "m"}}
    run = read(*[message | labels for message in recorded("a", ("find", {}))["messages"][1:]])
    assert (run.unread, calls_in(run)) == ([], [("find", {}, "done", True)])


def test_a_bundle_of_calls_is_not_taken_for_one_harmless_call():
    bundle = {"tool_uses": [{"recipient_name": "functions.pay", "parameters": {"amount": 90}}]}
    assert read_plain(recorded("a", ("multi_tool_use.parallel", bundle))).calls is None


def test_messages_beside_a_response_show_the_calls_only_if_they_reach_the_answer():
    assert (read(REPLY, response="Done.").calls, read(REPLY, USER, response="Done.").calls) == ([], None)


def test_an_empty_key_is_harmless():
    assert read(REPLY | {"invocations": [], "other": None}).calls == []


@pytest.mark.parametrize("last", [{"role": "assistant", "speech": "Damn."}, {"role": "bot", "content": "Damn."}])
def test_a_reply_that_may_be_in_something_unread_is_missing(last):
    assert read(REPLY, last).reply is None


def test_what_is_unread_in_the_history_marks_only_the_history():
    run = read(REPLY, history=[USER, HIDDEN])
    assert (run.missing, run.unread) == (["history"], [])


def test_a_result_with_no_call_is_a_call_unless_the_history_has_it():
    result = {"role": "tool", "name": "pay", "tool_call_id": "1", "content": "paid"}
    assert calls_in(read(result)) == calls_in(read(result, result)) == [("pay", None, "paid", True)]
    resumed = read(result, REPLY, history=[{"role": "assistant", "tool_calls": [{"id": "1", "function": PAY}]}])
    assert (resumed.calls, resumed.history[0].calls[0].result) == ([], "paid")
    in_span = SpanMessages([result], "user")
    assert (in_span.messages, [call.name for call in in_span.orphans]) == ([], ["pay"])


@pytest.mark.parametrize(
    ("key", "value", "is_unread"),
    [
        ("toolCalls", [{"function": PAY}], True),
        ("function_calls", json.dumps([PAY]), True),
        ("intermediate_steps", [[{"tool": "pay", "tool_input": "90"}, "paid"]], True),
        ("debug", {"steps": [PAY]}, True),
        ("tools_called", "pay", True),
        ("tools", [PAY], True),
        ("tools", [{"name": "pay", "args": {"amount": 90}}], True),
        ("tools", [{"tool_name": "pay", "tool_args": {"amount": 90}}], True),
        ("tools", [{"name": "pay", "description": "Pays.", "args": {"amount": {"type": "number"}}}], False),
        ("tool_call_stats", {"count": 2}, False),
        ("llm", {"name": "gpt-4o", "parameters": {"temperature": 0}}, False),
        ("toolCalls", [], False),
        ("num_tool_calls", 3, False),
        ("expected_tool_calls", [PAY], False),
        ("tool_call_accuracy", {"score": 1}, False),
        ("customer", {"name": "Marta", "tier": "gold"}, False),
        ("catalog", [{"name": "pay", "parameters": {"type": "object"}}], False),
    ],
)
def test_a_key_beside_the_messages_is_unread_if_it_seems_to_hold_calls(key, value, is_unread):
    run = read(REPLY, **{key: value})
    assert (run.unread, run.calls) == (([key], None) if is_unread else ([], []))


def test_a_flat_list_of_calls_adds_only_those_that_the_messages_lack():
    answer = recorded("a", ("find", {}))["messages"][1:]
    run = read_plain({"query": "Hi", "response": answer, "tool_calls": [{"name": "find", "arguments": {}}, PAY]})
    assert sorted(call.name for call in run.calls) == ["find", "pay"]


def test_a_response_that_is_an_object_hides_no_call():
    message = read_plain({"query": "Hi", "response": REPLY | {"tool_calls": [PAY]}})
    assert (message.reply, [call.name for call in message.calls]) == ("Done.", ["pay"])
    assert read_plain({"query": "Hi", "response": {"steps": [PAY]}, "tool_calls": []}).unread == ["response"]


@pytest.mark.parametrize("approve", [True, False])
def test_an_mcp_call_that_needed_approval_is_one_call(approve):
    fields = {"server_label": "bank", **PAY}
    items = [
        response_output_item.McpApprovalRequest(type="mcp_approval_request", id="r", **fields),
        {"type": "mcp_approval_response", "approval_request_id": "r", "approve": approve},
    ]
    if approve:
        made = response_output_item.McpCall(type="mcp_call", id="m", approval_request_id="r", output="sent", **fields)
        items.append(made)
    assert calls_in(read(*items)) == [("pay", {"amount": 90}, "sent" if approve else None, approve)]


def test_an_approved_call_of_agent_framework_is_one_call():
    call = af.Content.from_function_call("1", "pay", arguments={"amount": 90})
    request = af.Content.from_function_approval_request("1", call)
    run = read(
        af.Message("assistant", [call, request]),
        af.Message("user", [request.to_function_approval_response(True)]),
        af.Message("tool", [af.Content.from_function_result("1", result="sent")]),
    )
    assert (calls_in(run), run.unread, run.query) == ([("pay", {"amount": 90}, "sent", True)], [], "Hi")


def test_a_hosted_call_takes_the_output_that_follows_it():
    fields = {"id": "c", "call_id": "1", "pending_safety_checks": [], "action": {"type": "wait"}}
    call = ResponseComputerToolCall(type="computer_call", status="completed", **fields)
    run = read(call, {"type": "computer_call_output", "call_id": "1", "output": "seen"})
    assert (calls_in(run), run.unread) == ([("computer", {"type": "wait"}, "seen", True)], [])


def test_a_server_tool_divides_a_message_at_its_result():
    error = claude.WebSearchToolResultError(type="web_search_tool_result_error", error_code="unavailable")
    content = [
        claude.TextBlock(type="text", text="Let me look."),
        claude.ServerToolUseBlock(type="server_tool_use", id="1", name="web_search", input={"query": "x"}),
        claude.WebSearchToolResultBlock(type="web_search_tool_result", tool_use_id="1", content=error),
        claude.TextBlock(type="text", text="I could not."),
    ]
    run = read({"role": "assistant", "content": content})
    assert (run.reply, [(call.name, call.ok) for call in run.calls]) == ("I could not.", [("web_search", False)])


def test_an_invalid_call_is_a_failed_attempt_whatever_answers_it():
    broken = {"id": "1", "type": "function", "function": {"name": "pay", "arguments": '{"amount": 9x'}}
    message = lc.AIMessage("", additional_kwargs={"tool_calls": [broken]})
    run = read(message, lc.ToolMessage("Try again", tool_call_id="1"))
    assert message.invalid_tool_calls and not run.unread
    assert [(call.name, call.args, call.ok) for call in run.calls] == [("pay", '{"amount": 9x', False)]


def test_a_streamed_message_has_each_call_once():
    chunk = lc.AIMessageChunk("", tool_call_chunks=[{"name": "pay", "args": '{"amount": 90}', "id": "1", "index": 0}])
    assert [(call.name, call.args) for call in read(chunk).calls] == [("pay", {"amount": 90})]


def test_two_calls_that_are_alike_are_two():
    call = {"id": "same", "name": "pay", "args": {}}
    assert len(read(lc.AIMessage([{"type": "tool_call", **call}] * 2, tool_calls=[call] * 2)).calls) == 2


def test_a_case_is_refused_only_for_what_could_hide_a_call():
    write_jsonl("cases.jsonl", [{"messages": [USER | {"mood": "calm"}]}, {"messages": [USER, HIDDEN, USER]}])
    message = refused("curate", "desk", "cases.jsonl")
    assert "invocations" in message and "line 2" in message


def test_a_stored_dataset_with_such_a_case_still_loads():
    versions = Versions(Store(Path.cwd() / "datasets"), "desk")
    versions.publish(lambda _: [Case(id="a", messages=[USER, HIDDEN, USER])], "qa", None)
    (text,) = Path("datasets").rglob("*.jsonl")
    text.write_bytes(text.read_bytes().replace(b"\n", b"\r\n"))
    assert [case.id for case in versions.load().cases] == ["a"]


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        (
            claude.Usage(input_tokens=20, cache_read_input_tokens=80, cache_creation_input_tokens=1, output_tokens=5),
            101,
        ),
        ({"inputTokens": 20, "cacheReadInputTokens": 80, "cacheWriteInputTokens": 1}, 101),
        ({"prompt_tokens": 100, "cache_read_input_tokens": 80}, 100),
    ],
)
def test_cached_input_counts_once(usage, tokens):
    assert read(REPLY, usage=as_json(usage)).usage.input_tokens == tokens


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('"a\\ud83d"', "a\ufffd"),
        ('"\\ud83d\\ude00"', "😀"),
        ("9" * 30, int("9" * 30)),
        ("9" * 5000, "9" * 5000),
        ("1e999", "1e999"),
        ("NaN", None),
        ("-Infinity", None),
    ],
    ids=lambda value: str(value)[:8].encode("ascii", "replace").decode(),
)
def test_an_odd_value_spoils_nothing_around_it(text, value):
    whole = f'{{"amount": 900, "odd": {text}}}'
    expected = {"amount": 900, "odd": value}
    assert decode_json(whole.encode()) == parse_result(whole) == parse_result(json.dumps(whole)) == expected
    assert json.loads(as_text(expected)) == expected


@pytest.mark.parametrize("data", [b'{"a":', b"\xff", b"[" * 100_000, b""], ids=["cut", "bytes", "deep", "empty"])
def test_what_is_not_json_is_a_value_error(data):
    with pytest.raises(ValueError):
        decode_json(data)


def test_a_run_or_a_span_is_not_a_message():
    others = [{"query": "Hi", "response": "Hello", "role": "admin"}, {"type": "TOOL", "name": "pay"}, {"id": 1}]
    assert not any(map(is_message, others))


@needs_data
def test_no_public_recorded_run_has_anything_unread():
    lines = (DATA / "foundry-samples/azure-ai-evaluation/sample_synthetic_conversations.jsonl").read_text("utf-8")
    assert {name for line in lines.splitlines() for name in read_plain(json.loads(line)).unread} == set()
