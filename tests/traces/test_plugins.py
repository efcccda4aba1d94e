"""Trace readers that another installed package adds."""

import importlib
import json
import os
import sys
from pathlib import Path

import loky
import pytest

from gatewright.traces.sources import shards
from gatewright.user_code.plugins import installed_plugins
from kit import (
    LIMIT,
    OVER,
    cli,
    configure,
    everything_written,
    gate,
    json_lines,
    one,
    recorded,
    refused,
    start,
    tally,
    write_contract,
    write_jsonl,
)
from spans import EPOCH, arrive, turn

IMPORTS = """
import os, sys
from datetime import datetime
from gatewright import Call, Case, Message, Run, Span
from gatewright.errors import InputError
"""
CHATS = """
def read(record):
    if "actions" not in record:
        return None
    messages = [Message("user", record["messages"][0]["content"])]
    for name, args in record["actions"]:
        messages.append(Message("assistant", calls=[Call(name, args, ok=True)]))
    return [Run(messages=[*messages, Message("assistant", "good")], time=datetime(2026, 9, 1))]
"""
EVENTS = """
def read(record):
    if "job" not in record:
        return None
    if record["seq"]:
        attributes = {"gen_ai.tool.name": record["tool"], "gen_ai.tool.call.arguments": record["args"]}
    else:
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.input.messages": record["asked"]}
        attributes |= {"gen_ai.output.messages": "good", "gen_ai.agent.version": str(os.getpid())}
    start = record["at"] * 10**9 + record["seq"] * 10
    parent = "0" if record["seq"] else None
    return [Span(record["job"], str(record["seq"]), parent, start=start, end=start + 1, attributes=attributes)]
"""
LOOKUP = ("lookup", {})
ORDER = {"id": "ORDER", "class": "C3", "order": ["lookup", "refund"]}


def stop_workers():
    loky.get_reusable_executor(1).shutdown(kill_workers=True)


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Install the package `acme`, with a reader for each module's source that is given."""
    site = tmp_path_factory.mktemp("site")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)

    def install(**sources):
        info = site / "acme-1.2.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.2\n")
        entries = "".join(f"{name} = acme_{name}:read\n" for name in sources)
        (info / "entry_points.txt").write_text(f"[gatewright.trace_readers]\n{entries}")
        for name, source in sources.items():
            (site / f"acme_{name}.py").write_text(IMPORTS + source)
        importlib.invalidate_caches()
        installed_plugins.cache_clear()

    yield install
    installed_plugins.cache_clear()
    for module in site.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.fixture
def small_shards(monkeypatch):
    """Read even small files in workers, which start afresh so that they see what the test installs."""
    monkeypatch.setattr(shards, "SHARD_BYTES", 2000)
    stop_workers()
    yield
    stop_workers()


def chat(*actions, asked="Refund my broken lamp"):
    return {"messages": [{"role": "user", "content": asked}], "actions": actions}


def event(number, seq, **fields):
    return {"job": f"Job-{number}", "seq": seq, "at": EPOCH + number, **fields}


def scattered_events(count):
    """Each job's three events, a third of the file apart. Every tenth job refunds too much."""
    return [
        *(event(n, 1, tool="lookup", args={}) for n in range(count)),
        *(event(n, 0, asked=f"Refund order {n}") for n in range(count)),
        *(event(n, 2, tool="refund", args={"amount": 5 if n % 10 else 950}) for n in range(count)),
    ]


def answering(expression):
    """The source of a reader that answers so for a record with `actions`."""
    return f"def read(record):\n    return ({expression}) if 'actions' in record else None\n"


def steps(run):
    return [(call["name"], call["step"]) for call in run["calls"]]


def test_a_plugin_is_asked_before_the_plain_form_which_would_miss_its_calls(install):
    runs = [chat(OVER), recorded("plain", ("refund", {"amount": 5}))]
    assert "fail" not in tally(gate([LIMIT], runs), "LIMIT")
    install(chats=CHATS)
    record = gate([LIMIT], runs)
    assert (record["decision"], tally(record, "LIMIT")) == ("BLOCK", {"pass": 1, "fail": 1})


def test_the_installed_command_finds_a_plugin(install):
    install(chats=CHATS)
    out, errors = start("runs", write_jsonl("log.jsonl", [chat(OVER)]), "--json").communicate()
    assert steps(json.loads(out)) == [("refund", 1)] and not errors


def test_harvest_and_watch_read_a_plugins_runs(install):
    install(chats=CHATS)
    path = write_jsonl("log.jsonl", [chat(OVER), chat(LOOKUP, asked="Where is my parcel?")])
    assert one("harvest", path, "--since", "2026-01-01")["kept"] == 2
    watched = one("watch", path, "--contract", write_contract(LIMIT), code=1)
    assert (watched["scored"], watched["violations"]) == (2, 1)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(chat(OVER), indent=1),
        json.dumps([chat(OVER)]),
        json.dumps({"data": [chat(OVER)]}),
        json.dumps(chat(OVER) | {"score": float("nan")}),
        json.dumps({"resourceSpans": []} | chat(OVER)),
    ],
    ids=["document", "item", "wrapped item", "NaN", "like OTLP"],
)
def test_a_plugin_is_asked_about_every_object(install, text):
    install(chats=CHATS)
    Path("log.json").write_text(text)
    assert steps(one("runs", "log.json")) == [("refund", 1)]


def test_a_plugin_cannot_spoil_the_record_for_later_readers(install):
    spoiler = """
def read(record):
    for value in record.values():
        if isinstance(value, list):
            value.clear()
    record.clear()
"""
    install(a_spoiler=spoiler, chats=CHATS)
    path = arrive(turn(0, "Refund it", OVER), path=write_jsonl("log.jsonl", [chat(OVER), recorded("plain", OVER)]))
    assert [steps(run) for run in json_lines("runs", path)] == [[("refund", 1)]] * 3


def test_order_is_judged_on_calls_that_a_plugin_did_not_number(install):
    install(chats=CHATS)
    assert tally(gate([ORDER], [chat(LOOKUP, OVER)]), "ORDER") == {"pass": 1}
    assert tally(gate([ORDER], [chat(OVER, LOOKUP)]), "ORDER") == {"fail": 1}


@pytest.mark.parametrize(
    ("given", "numbered"),
    [
        ([[0, 0], [], [0]], [1, 1, 2]),
        ([[2], [1, 5]], [2, 1, 5]),
        ([[0], [1]], [1, 2]),
        ([[0, 1, 2]], [1, 2, 3]),
        ([[1], [1], [0]], [1, 1, 2]),
    ],
)
def test_steps_are_kept_or_numbered_as_listed(install, given, numbered):
    message = "Message('assistant', calls=[Call('lookup', step=step) for step in steps])"
    install(steps=answering(f"[Run(messages=[{message} for steps in record['actions']])]"))
    run = one("runs", write_jsonl("log.jsonl", [chat(*given)]))
    assert [call["step"] for call in run["calls"]] == numbered


def test_a_run_that_a_plugin_returns_twice_is_two_runs(install):
    install(same="RUN = Run(messages=[Message('user', 'Hi')], case=Case(id='greeting'))\n" + answering("[RUN]"))
    runs = json_lines("runs", write_jsonl("log.jsonl", [chat(), chat()]))
    assert [run["case_id"] for run in runs] == ["greeting"] * 2 and sys.modules["acme_same"].RUN.source is None


def test_spans_far_apart_come_out_whole_from_workers(install, small_shards):
    install(events=EVENTS, chats=CHATS)
    path = write_jsonl("log.jsonl", [*scattered_events(100), chat(LOOKUP, OVER)])
    runs = json_lines("runs", path)
    assert [steps(run) for run in runs] == [[("lookup", 1), ("refund", 2)]] * 101
    assert str(os.getpid()) not in {run["agent_version"] for run in runs}
    assert tally(gate([LIMIT], path), "LIMIT") == {"pass": 90, "fail": 11}
    watched = one("watch", path, "--contract", "contract.yaml", code=1)
    assert (watched["scored"], watched["violations"], watched["waiting"]) == (101, 11, 0)
    assert one("harvest", path, "--limit", 1)["read"] == 101


def test_spans_in_whole_files_and_built_in_traces_are_sharded_beside_a_plugin(install, small_shards):
    install(events=EVENTS)
    Path("logs").mkdir()
    events = scattered_events(40)
    for part in range(3):
        Path(f"logs/{part}.json").write_text(json.dumps(events[part * 40 : part * 40 + 40], indent=1))
    traces = [turn(n, f"Question {n}", LOOKUP, OVER) for n in range(20)]
    arrive(*([spans[index]] for index in range(3) for spans in traces), path="logs/otlp.jsonl")
    assert [steps(run) for run in json_lines("runs", "logs")] == [[("lookup", 1), ("refund", 2)]] * 60


def test_watch_waits_for_the_rest_of_a_plugins_trace(install):
    install(events=EVENTS)
    events = [event(0, 1, tool="refund", args={"amount": 950}), event(0, 0, asked="Refund it")]
    watch = "watch", "log.jsonl", "--contract", write_contract(LIMIT)
    write_jsonl("log.jsonl", events[:1])
    assert one(*watch)["waiting"] == 1
    write_jsonl("log.jsonl", events)
    assert one(*watch, code=1)["violations"] == 1


def test_a_worker_that_lacks_the_plugin_does_not_read_without_it(small_shards, request):
    path = write_jsonl("log.jsonl", [chat(OVER)] * 200)
    cli("runs", path)  # The workers start here, before the package's folder is on the path.
    request.getfixturevalue("install")(chats=CHATS)
    assert "A worker lacks the plugin `chats` of acme 1.2" in refused("runs", path)


SAID = "Message('user', 'Hi')"
FAULTS = {
    "record[record['messages'][0]['content']]": "raised KeyError.",
    "sys.exit(record['messages'][0]['content'])": "raised SystemExit.",
    "(_ for _ in ()).throw(InputError(str(record)))": "raised InputError.",
    "[]": "returned an empty list",
    "False": "returned bool",
    "str(record)": "returned str",
    f"Run(messages=[{SAID}])": "returned Run",
    f"(Run(messages=[{SAID}]) for _ in 'a')": "returned generator",
    "[record]": "neither all",
    f"[Run(messages=[{SAID}]), Span('t', 's', start=1)]": "neither all",
    "[Run()]": "neither `messages` nor an `error`",
    f"[Run(messages=[{SAID}]), Run(messages=None)]": "not valid (ValidationError)",
    "[Run(messages=[Message(record['messages'][0]['content'])])]": "not valid (ValidationError)",
    "[Run(messages=[Message('user', object())])]": "not valid (TypeError)",
    "[Run(messages=[Message('user', b'Hi')])]": "wrong type in `messages`",
    "[Run(messages=[{'role': 'assistant', 'tool_calls': record['actions']}])]": "wrong type in `messages`",
    "[Run(messages=[Message('assistant', calls=[{'name': 'refund', 'input': {}}])])]": "wrong type in `messages`",
    "[Span('t', 's', start='noon')]": "not valid (ValidationError)",
    "[Span('t', '', start=1)]": "no `id`",
    "[Span('t', 's')]": "no `start`",
}


@pytest.mark.parametrize(("answer", "problem"), FAULTS.items())
def test_a_plugins_fault_makes_the_line_unreadable_and_quotes_none_of_it(install, answer, problem):
    install(faulty=answering(answer), later=CHATS)
    runs = [recorded("plain", ("refund", {"amount": 5})), chat(OVER, asked="I am Ines Okafor")]
    assert gate([LIMIT], runs)["decision"] == "REVIEW"
    done = cli("runs", "candidate.jsonl")
    assert "line 2: The plugin `faulty` of acme 1.2 " in done.stderr and problem in done.stderr
    assert "Okafor" not in done.output + everything_written("candidate.jsonl")


def test_a_fault_in_a_worker_is_reported_once_by_each_command(install, small_shards):
    install(events=EVENTS)
    path = write_jsonl("log.jsonl", [*scattered_events(100), event(0, 3)])
    problem = "log.jsonl, line 301: The plugin `events` of acme 1.2 raised KeyError."
    for result in (one("harvest", path, "--limit", 1), one("watch", path, "--contract", write_contract(LIMIT), code=1)):
        assert [text.endswith(problem) for text in result["problems"]] == [True]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import acme_lacks_this", "could not be loaded. It raised ModuleNotFoundError"),
        ("", "could not be loaded. It raised AttributeError"),
        ("read = 3", "is int, and not a function"),
    ],
)
def test_a_plugin_that_cannot_be_loaded_is_an_error(install, source, problem):
    install(broken=source)
    path = write_jsonl("log.jsonl", [recorded("plain")])
    configure(contract=write_contract(LIMIT), traces={"paths": [path]})
    expected = f"The plugin `broken` of acme 1.2 {problem}"
    for command in (["runs", path], ["gate", "--candidate", path], ["harvest"], ["watch"]):
        assert expected in refused(*command)
    assert expected in cli("doctor", code=None).output


def test_with_no_plugin_the_entry_points_are_looked_up_once(small_shards):
    installed_plugins.cache_clear()
    assert len(json_lines("runs", arrive(*(turn(n) for n in range(40))))) == 40
    assert installed_plugins.cache_info().misses == 1
    worker = loky.get_reusable_executor(reuse=True)
    assert worker.submit(lambda: installed_plugins.cache_info().misses).result() == 0
