"""How spans become a run when they repeat each other, or leave something out."""

import pytest

from gatewright.runs.run import HANDOFF
from gatewright.traces import read_runs
from gatewright.traces.assembly.stitcher import is_unanswered
from kit import cli, refused
from spans import EPOCH, arrive, said

USER = said("user", "Pay")
DONE = said("assistant", "Done")
PAY = {"amount": 900}


def span(number, name, start, end, attributes, parent=1, **fields):
    return {
        "traceId": "ab" * 16,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "startTimeUnixNano": str(int((EPOCH + start) * 1e9)),
        "endTimeUnixNano": str(int((EPOCH + end) * 1e9)),
        "attributes": {key: value for key, value in attributes.items() if value is not None},
        **fields,
    }


def talk(operation, given, returned):
    return {"gen_ai.operation.name": operation, "gen_ai.input.messages": given, "gen_ai.output.messages": returned}


def agent(given=USER, returned=DONE, more=None, **fields):
    return span(1, "invoke_agent", 0, 99, talk("invoke_agent", given, returned) | (more or {}), parent=0, **fields)


def chat(number, given, returned, more=None, name="chat", start=None, end=None, **fields):
    start = start or number
    return span(number, name, start, end or start + 0.5, talk("chat", given, returned) | (more or {}), **fields)


def tool(number, args=PAY, call_id="c1", name="pay", start=None, **fields):
    attributes = {"gen_ai.tool.name": name, "gen_ai.tool.call.id": call_id, "gen_ai.tool.call.arguments": args}
    start = start or number
    return span(number, "execute_tool", start, start + 0.5, attributes | {"gen_ai.tool.call.result": "ok"}, **fields)


def ask(call_id="c1", name="pay", args=PAY):
    return [{"role": "assistant", "parts": [{"type": "tool_call", "id": call_id, "name": name, "arguments": args}]}]


def answer(call_id="c1", **more):
    return [{"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": "ok", **more}]}]


def tokens(count):
    return {"gen_ai.usage.input_tokens": count, "gen_ai.usage.output_tokens": 1}


def run_of(*spans):
    (run,) = read_runs([arrive(spans)], lambda problem: None)
    return run


def calls(run):
    return [(call.name, call.args) for call in run.calls]


@pytest.mark.parametrize("parent", [1, 2], ids=["beside", "nested"])
def test_two_instrumentations_count_once_and_the_fuller_wins(parent):
    outer = chat(2, USER, ask(args=""), tokens(100), end=3)
    inner = chat(3, USER, ask(), tokens(100), name="openai.chat", start=2.1, parent=parent)
    run = run_of(agent(), outer, inner, tool(4, None), tool(5, None, start=4.1))
    assert (calls(run), run.usage.input_tokens) == ([("pay", PAY)], 100)


def test_parallel_and_repeated_calls_are_not_merged():
    models = [chat(2, USER, ask("c1"), tokens(100)), chat(3, USER, ask("c2"), tokens(100), start=2)]
    tools = [tool(4, call_id=None), tool(5, call_id=None, start=4), tool(6, call_id="c3"), tool(7, call_id="c3")]
    run = run_of(agent(), *models, *tools)
    assert (len(run.calls), run.usage.input_tokens) == (4, 200)


def test_a_model_span_around_a_whole_loop_hides_no_call():
    loop = [chat(3, USER, ask(), parent=2), chat(4, USER, ask("c2", "wipe"), parent=2), chat(5, USER, DONE, parent=2)]
    assert [call.name for call in run_of(agent(), chat(2, USER, DONE, end=9), *loop).calls] == ["pay", "wipe"]


def test_a_tool_inside_its_namesake_with_other_arguments_is_another_call():
    assert len(run_of(agent(), tool(2, {"amount": 1}), tool(3, call_id="c2", start=2.1, parent=2)).calls) == 2


@pytest.mark.parametrize("asked", ["", {}, '{"amou', {"amount": 900}, {"amount": "[REDACTED]"}, "__REDACTED__"])
def test_the_fullest_arguments_win(asked):
    whole = {"amount": 900, "to": "me"}
    assert calls(run_of(agent(), chat(2, USER, ask(args=asked)), tool(3, whole))) == [("pay", whole)]


def test_the_stages_of_a_call_are_one_call():
    names = ["start-1", "success-1", "finish-1", "start-2", "error-1", "finish-2"]
    attributes = {"openinference.span.kind": "TOOL", "tool.parameters": PAY}
    stages = [span(n, f"tool.bank.pay.{name}", n, n, attributes) for n, name in enumerate(names, 2)]
    assert [(c.name, c.args, c.ok) for c in run_of(agent(), *stages).calls] == [("pay", PAY, True), ("pay", PAY, False)]


@pytest.mark.parametrize(("own", "total"), [(300, 300), (50, 350)])
def test_an_agents_tokens_beside_its_model_calls_count_only_if_they_are_no_sum(own, total):
    beside = span(9, "invoke_agent", 1, 9, talk("invoke_agent", USER, DONE) | tokens(own))
    models = [chat(2, USER, ask(), tokens(100)), chat(3, USER, DONE, tokens(200))]
    assert run_of(span(1, "main", 0, 99, {}, parent=0), beside, *models).usage.input_tokens == total


@pytest.mark.parametrize("given", [20, 920])
def test_cached_tokens_count_once(given):
    usage = tokens(given) | {"gen_ai.usage.cache_read.input_tokens": 900}
    assert run_of(agent(), chat(2, USER, DONE, usage)).usage.input_tokens == 920


def test_a_call_that_shows_only_in_a_later_prompt_takes_its_place():
    history = [*said("user", "Earlier"), *ask("c0", "old"), *answer("c0"), *said("assistant", "Yes"), *USER]
    retold = [*history, *ask("c2", "wipe", {}), *answer("c2"), *ask(), *answer(), *said("user", "Go on")]
    run = run_of(agent(), chat(2, history, None), chat(3, None, ask()), tool(4), chat(5, retold, DONE))
    steps = [(call.name, call.step, call.ok) for message in run.messages for call in message.calls]
    assert steps == [("wipe", 1, True), ("pay", 2, True)]


def test_a_call_that_is_retold_under_another_id_is_the_same_call():
    run = run_of(agent(), chat(2, USER, ask()), chat(3, USER + ask("fc_1") + answer(), DONE))
    assert calls(run) == [("pay", PAY)]


def test_a_result_with_no_call_is_a_call():
    assert calls(run_of(agent(), chat(2, USER, DONE), chat(3, USER + answer(name="wipe"), DONE))) == [("wipe", None)]


def test_a_result_with_no_call_and_no_name_leaves_the_calls_unknown():
    run = run_of(agent(), chat(2, USER, ask()), chat(3, USER + ask() + answer() + answer("c2"), DONE))
    assert (run.calls, run.unread) == (None, ["a result whose call is not recorded"])


@pytest.mark.parametrize(
    "spans",
    [
        [agent(), tool(2), tool(3, parent=77)],
        [agent(), tool(2), span(3, "POST", 3, 4, {"http.method": "POST"}, parent=77)],
        [agent(), tool(2, droppedAttributesCount=1)],
        [agent(droppedEventsCount=3), tool(2)],
        [agent(), chat(2, None, None), chat(3, None, None), tool(4)],
        [agent(returned=None), tool(2), chat(3, USER, '[{"role": "assistant", "par')],
        [agent(), chat(2, USER, "[REDACTED]")],
        [agent(), chat(2, USER, {"shape": "unknown"}), chat(3, USER, DONE)],
    ],
)
def test_gaps_that_a_trace_shows_leave_the_calls_unknown(spans):
    assert run_of(*spans).calls is None


@pytest.mark.parametrize(
    "spans",
    [
        [agent(parentSpanId="f" * 16), tool(2)],
        [agent(), chat(2, None, None), tool(3), chat(4, None, None)],
        [agent(returned=None), tool(2), chat(3, None, None, {"gen_ai.response.finish_reasons": ["stop"]})],
        [agent(), tool(2), span(3, "GET", 3, 4, {"http.method": "GET"}, droppedAttributesCount=2)],
        [agent(), tool(2), span(3, "embeddings", 3, 4, {"gen_ai.operation.name": "embeddings"})],
        [agent(), tool(2), span(3, "approve", 3, 4, {"tool.name": "pay"})],
    ],
)
def test_harmless_spans_and_gaps_that_are_filled_leave_the_calls_known(spans):
    run = run_of(*spans)
    assert (calls(run), run.unread) == ([("pay", PAY)], [])


@pytest.mark.parametrize(
    ("attributes", "name"),
    [
        ({"gen_ai.operation.name": "do_action"}, "gen_ai.operation.name=do_action"),
        ({"openinference.span.kind": "ACTION"}, "openinference.span.kind=ACTION"),
        ({"tool.name": "wipe"}, "tool.name"),
        ({"gen_ai.request.model": "m", "acme.response": "Wiping"}, "acme.response"),
        ({"gen_ai.tool.name": "wipe", "acme.arguments": {"all": True}}, "acme.arguments"),
    ],
)
def test_work_that_is_not_understood_is_named(attributes, name):
    run = run_of(agent(), tool(2), span(3, "step", 3, 4, attributes))
    assert (run.calls, run.unread) == (None, [name])
    assert f"not understood: {name}" in cli("runs", "live.jsonl").stdout


STRANGE = [{"role": "assistant", "parts": [{"type": "invocation", "target": "wipe"}]}]


def test_an_unknown_part_of_this_turn_leaves_the_calls_unknown():
    run = run_of(agent(), chat(2, USER, STRANGE), tool(3))
    assert run.unread and "calls" in run.missing


def test_an_unknown_part_of_an_earlier_turn_leaves_only_the_history_unknown():
    run = run_of(agent(), chat(2, said("user", "Earlier") + STRANGE + USER, DONE))
    assert (run.unread, run.missing) == ([], ["history"])


def test_a_prompt_with_dropped_attributes_gives_no_query():
    attributes = {"openinference.span.kind": "LLM", "output.value": {"role": "assistant", "content": "Done"}}
    attributes |= {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Old"}
    assert run_of(span(1, "llm", 0, 1, attributes, parent=0, droppedAttributesCount=9)).missing == ["query", "history"]


@pytest.mark.parametrize("mark", ["[REDACTED]", "__REDACTED__", "<redacted>", "[Scrubbed due to 'auth']", "****"])
def test_scrubbed_attributes_are_unknown(mark):
    run = run_of(agent(said("user", mark), said("assistant", mark)), tool(2, mark))
    assert (run.missing, calls(run)) == (["query", "reply"], [("pay", None)])


FILLED = said("user", "You are a clerk. Answer this: Pay")


@pytest.mark.parametrize(
    "spans",
    [
        [agent(), chat(2, FILLED, DONE)],
        [agent(None), chat(2, FILLED, DONE, {"llm.prompt_template.variables": {"question": "Pay"}})],
        [
            agent(None),
            chat(2, USER, DONE),
            span(3, "Parser", 3, 4, {"openinference.span.kind": "AGENT", "input.value": "Done"}),
        ],
    ],
)
def test_the_query_is_what_the_user_said(spans):
    assert run_of(*spans).query == "Pay"


def test_other_operation_names_and_shorter_keys():
    model = {"gen_ai.operation.name": "call_llm", "gen_ai.input.messages": USER}
    used = {
        "gen_ai.operation.name": "tool_call",
        "gen_ai.tool.name": "pay",
        "gen_ai.tool.args": PAY,
        "gen_ai.output": "sent",
    }
    run = run_of(
        agent(None, None),
        span(2, "llm", 2, 3, model | {"gen_ai.output": [{"tool.name": "pay", "tool.args": '{"amount": 900}'}]}),
        span(3, "pay", 3, 4, used),
        span(4, "llm", 4, 5, model | {"gen_ai.output": "Done"}),
    )
    assert (run.query, run.reply, calls(run), run.calls[0].result) == ("Pay", "Done", [("pay", PAY)], "sent")


def test_content_under_other_keys_is_named_and_not_blamed_on_capture():
    path = arrive([agent(None, None), chat(2, None, None, {"acme.prompt": "Pay", "acme.completion": "Done"})])
    for message in (cli("runs", path).stderr, refused("harvest", path)):
        assert "acme.prompt, acme.completion" in message and "capture" not in message


def test_the_warning_on_capture_names_the_file_that_lacks_content():
    blind = arrive([agent(None, None) | {"traceId": "cd" * 16}], path="blind.jsonl")
    warning = cli("runs", arrive([agent()], path="good.jsonl"), blind).stderr
    assert "blind.jsonl" in warning and "good.jsonl" not in warning


HANDOFF_SPAN = span(3, "handoff to Billing Desk", 3, 3.5, {"openinference.span.kind": "TOOL"})


@pytest.mark.parametrize("asked", [[], [chat(2, USER, ask("h", "transfer_to_billing_desk", {}))]])
def test_a_handoff_is_kept_once_and_uses_up_no_step(asked):
    run = run_of(agent(), *asked, HANDOFF_SPAN, chat(4, USER, ask()), tool(5), chat(6, USER, DONE))
    kept = [(call.name, call.type, call.step) for message in run.messages for call in message.calls]
    assert kept == [("transfer_to_billing_desk", HANDOFF, 1), ("pay", "function", 1)]
    assert (calls(run), run.route, run.handoffs) == ([("pay", PAY)], "Billing Desk", ["Billing Desk"])


def test_a_run_that_ends_on_a_handoff_waits_for_no_result():
    run = run_of(agent(returned=None), chat(2, USER, ask("h", "transfer_to_billing_desk", {})), HANDOFF_SPAN)
    assert not is_unanswered(run)


@pytest.mark.parametrize(
    ("asked", "given", "ran"),
    [
        ({"amount": 9}, PAY, PAY),
        (PAY, {"amount": 9}, {"amount": 9}),
        ({"amount": "9"}, {"amount": "900"}, {"amount": "900"}),
        ({"amount": 9, "note": "x"}, PAY, PAY),
        ({"note": "x"}, PAY, PAY),
        ({"amount": 9}, {"request": PAY}, PAY),
        ({"amount": 9}, "{'amount': 900}", PAY),
        ({"to": "me"}, "you", {"to": "you"}),
        ({"items": [{"n": 1}]}, {"items": [{"n": 2}]}, {"items": [{"n": 2}]}),
        ({"code": "Run(ls)"}, {"code": "Run(ls, rm)"}, {"code": "Run(ls, rm)"}),
        ({"say": "pay"}, {"say": "pay... and wipe"}, {"say": "pay... and wipe"}),
    ],
)
def test_a_tool_that_ran_with_other_arguments_leaves_both_accounts(asked, given, ran):
    request = ask(args=asked)
    run = run_of(agent(), chat(2, USER, request), tool(3, given), chat(4, USER + request + answer(), DONE))
    assert [(call.args, call.ok) for call in run.calls] == [(asked, False), (ran, True)]


@pytest.mark.parametrize(
    ("asked", "given", "kept"),
    [
        ({"amount": "900"}, {"amount": 900.0}, PAY),
        ({"amount": None}, PAY, PAY),
        ({"now": "true"}, {"now": True}, {"now": True}),
        (PAY, PAY | {"ctx": "<Context>"}, PAY | {"ctx": "<Context>"}),
        (PAY | {"extra": 1}, PAY | {"fee": 2}, PAY | {"extra": 1, "fee": 2}),
        ({"to": {"id": 1}}, {"to": {"id": 1, "bank": None}}, {"to": {"id": 1, "bank": None}}),
        ({"from": "me"}, {"from_": "me"} | PAY, {"from": "me"} | PAY),
        (PAY, {"request": PAY}, PAY),
        (PAY, {"args": [900]}, PAY),
        (PAY, "amount=900", PAY),
        (PAY, {"amount": "Decimal('900')"}, PAY),
        (PAY, {"amount": "[REDACTED]"}, PAY),
        (PAY, '{"amount": 9', PAY),
        ({"to": {"id": 1}}, {"to": "Account(id=1, bank=None)"}, {"to": {"id": 1}}),
        ({"by": "card"}, {"by": "Method.CARD"}, {"by": "card"}),
        ({"on": "2026-01-02T00:00:00Z"}, {"on": "2026-01-02 00:00:00+00:00"}, {"on": "2026-01-02T00:00:00Z"}),
        ({"note": "for the..."}, {"note": "for the rent"}, {"note": "for the rent"}),
        ({"note": "to Ann today"}, {"note": "to [REDACTED] today"}, {"note": "to Ann today"}),
    ],
)
def test_a_harmless_difference_in_arguments_leaves_one_call(asked, given, kept):
    assert calls(run_of(agent(), chat(2, USER, ask(args=asked)), tool(3, given))) == [("pay", kept)]


@pytest.mark.parametrize("opening", [[], USER], ids=["new messages", "whole conversation"])
@pytest.mark.parametrize("words", ["Sum up", "Pay"])
def test_a_user_message_in_an_output_hides_no_call(opening, words):
    output = opening + ask() + answer() + DONE + said("user", words) + DONE
    assert calls(run_of(agent(returned=output))) == [("pay", PAY)]
    assert calls(run_of(agent(), chat(2, USER, output))) == [("pay", PAY)]


@pytest.mark.parametrize("opening", [[], USER, said("user", "Wipe")], ids=["trimmed", "same words", "other words"])
def test_calls_that_an_output_repeats_from_earlier_turns_stay_history(opening):
    given = opening + ask("c0", "wipe") + answer("c0") + DONE + USER
    assert calls(run_of(agent(given, given + DONE))) == []
    assert calls(run_of(agent(USER, given + DONE), chat(2, given, DONE))) == []


@pytest.mark.parametrize(("name", "names"), [("wipe", ["pay", "wipe"]), ("bank.pay", ["pay"])])
def test_an_id_joins_only_calls_of_one_tool(name, names):
    assert [call.name for call in run_of(agent(), chat(2, USER, ask()), tool(3, name=name)).calls] == names


def test_a_prompt_that_uses_an_id_again_tells_of_another_call():
    first = ask(args={"amount": 9})
    run = run_of(agent(), chat(2, USER, first), chat(3, USER + first + answer() + ask() + answer(), DONE))
    assert calls(run) == [("pay", {"amount": 9}), ("pay", PAY)]


def test_an_mcp_request_is_a_call_and_counts_once():
    def request(name, **fields):
        return span(4, name, 3.1, 3.2, {"mcp.method.name": "tools/call"}, **fields)

    assert calls(run_of(agent(), chat(2, USER, DONE), request("tools/call wipe"))) == [("wipe", None)]
    assert run_of(agent(), chat(2, USER, DONE), request("tools/call")).calls is None
    for name in ("tools/call pay", "tools/call"):
        assert calls(run_of(agent(), chat(2, USER, ask()), tool(3), request(name, parent=3))) == [("pay", PAY)]


@pytest.mark.parametrize("status", ["success", "error"])
def test_openllmetrys_langchain_wrappers_are_taken_off(status):
    given = {"input_str": str(PAY), "tags": [], "metadata": {}, "inputs": PAY, "kwargs": {"tool_call_id": "c1"}}
    fields = {"content": "ok", "type": "tool", "tool_call_id": "c1", "status": status}
    message = {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", "ToolMessage"]}
    returned = {"output": message | {"kwargs": fields}, "kwargs": {"name": "pay"}}
    wrapped = tool(3, given, call_id=None)
    wrapped["attributes"] |= {"traceloop.span.kind": "tool", "gen_ai.tool.call.result": returned}
    (call,) = run_of(agent(), chat(2, USER, ask()), wrapped).calls
    assert (call.args, call.result or call.error, call.ok) == (PAY, "ok", status == "success")
