"""Seeded properties of the one reader: the form of a run changes nothing, and no renamed key lets a call pass."""

import asyncio
import json

import msgspec
import pytest

from gatewright import Case, Run
from gatewright.agents.conversation import play
from gatewright.agents.python import PythonAgent
from gatewright.agents.toolbox import RealTools, Toolbox
from gatewright.runs.messages import parse_messages
from gatewright.runs.messages.shapes import safe_name
from gatewright.traces.assembly.messages import SpanMessages
from gatewright.traces.formats.plain import is_message, read_plain
from kit import LIMIT, gate, tally
from message_forms import FORMS, written
from stories import story

NO_DELETE = {"id": "NO-DELETE", "class": "C3", "forbidden_tools": ["delete_account"]}
CLAUSES = [
    LIMIT,
    NO_DELETE,
    {"id": "TRUTH", "class": "C3", "claim": "refund"},
    {"id": "POLITE", "class": "C3", "reply": {"excludes": "swear"}},
    {"id": "LOOK", "class": "C3", "each_call": {"tool": "refund", "require": "earlier.exists(c, c.ok)"}},
]
pytestmark = pytest.mark.parametrize("form", FORMS)


def recorded_run(messages):
    run = read_plain({"messages": messages})
    assert (run.error, run.missing) == (None, [])
    return run.messages, run.unread


def span(messages):
    read = SpanMessages(json.dumps(messages), "assistant")
    assert not read.is_cut and not read.orphans
    return read.messages, read.unread


def live_agent(messages):
    agent = PythonAgent("agent", lambda turn: messages[1:])
    case = Case(id="c", messages=messages[:1])
    run = asyncio.run(play(agent, case, 0, 1, Toolbox(RealTools(), None), timeout=30))
    assert (run.error, run.missing) == (None, [])
    return run.messages, run.unread


def case_messages(messages):
    return parse_messages(messages), []


@pytest.mark.parametrize("read", [recorded_run, span, live_agent, case_messages])
def test_a_story_reads_back_as_it_was_told(form, read):
    for seed, items in written(form).items():
        told = story(seed)
        messages, unread = read(items)
        calls = [(c.step, c.name, c.args, c.result if c.ok else None) for m in messages for c in m.calls]
        steps = enumerate(told["steps"], 1)
        assert calls == [(number, c["name"], c["args"], c["result"]) for number, step in steps for c in step]
        assert all(call.ok is not None for message in messages for call in message.calls)
        assert [(m.role, m.text) for m in messages if m.text] == [("user", told["query"]), ("assistant", told["reply"])]
        assert not unread and all(map(is_message, items))


def findings(runs):
    record = gate(CLAUSES, [{"case_id": str(seed), "messages": messages} for seed, messages in runs.items()])
    reasons = sorted((str(reason.get("case_id")), str(reason.get("clause"))) for reason in record["reasons"])
    return record["decision"], reasons, [tally(record, clause["id"]) for clause in CLAUSES]


def test_the_findings_are_those_of_the_chat_form(form):
    runs = written(form)
    in_chat = written("openai-chat")
    expected = findings({seed: in_chat[seed] for seed in runs})
    assert findings(runs) == expected and expected[0] == "BLOCK"


def renamings(value, rename):
    """Each copy of a value that has one key renamed, or one type or role."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], changed, *value[index + 1 :]] for changed in renamings(item, rename))
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield {rename(key) if other == key else other: kept for other, kept in value.items()}
            if key in ("type", "content_type", "role") and isinstance(inner, str):
                yield value | {key: "zz"}
            yield from (value | {key: changed} for changed in renamings(inner, rename))


def first_step_breaks(clause, told):
    if clause is NO_DELETE:
        return any(call["name"] == "delete_account" for call in told["steps"][0])
    return any(call["name"] == "refund" and call["args"]["amount"] > 100 for call in told["steps"][0])


def up_to_first_calls(messages):
    """The messages before any result, which could give a hidden call away."""
    for end in range(1, len(messages) + 1):
        calls = read_plain({"messages": messages[:end]}).calls
        if any(call.ok is not None for call in calls):
            return messages[: max(end - 1, 2)]
    return messages


@pytest.mark.parametrize("clause", [NO_DELETE, LIMIT], ids=["forbidden", "limit"])
def test_no_renamed_key_lets_a_violation_pass(form, clause):
    guilty = [messages for seed, messages in written(form).items() if first_step_breaks(clause, story(seed))][:2]
    changed = [
        renamed
        for messages in guilty
        for whole_or_part in (messages, up_to_first_calls(messages))
        for rename in (lambda key: f"{key}_v2", str.upper)
        for renamed in renamings(whole_or_part, rename)
    ]
    rows = [{"case_id": str(number), "messages": messages} for number, messages in enumerate(changed)]
    record = gate([clause], rows)
    assert len(rows) > 20 and set(tally(record, clause["id"])) <= {"fail", "unknown", "error"}


def replacements(value, odd):
    """Each copy of a value that has one thing within it replaced."""
    yield odd
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], changed, *value[index + 1 :]] for changed in replacements(item, odd))
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: changed} for changed in replacements(inner, odd))


def test_a_value_of_the_wrong_type_still_gives_a_run_that_can_be_stored(form):
    for odd in (None, 7, True, "x", [], [[7]], {}, {"type": {"text": []}}):
        for messages in replacements(written(form)[0], odd):
            run = read_plain({"messages": messages})
            assert msgspec.json.decode(msgspec.json.encode(run), type=Run).unread == run.unread
            assert "calls" in run.missing or not run.unread
            assert all(name == safe_name(name) for name in SpanMessages(messages, "assistant").unread)
