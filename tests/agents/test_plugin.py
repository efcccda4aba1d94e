"""A kind of agent that an installed distribution adds, used through the command line."""

import sys
from pathlib import Path
from textwrap import dedent, indent

import pytest

from gatewright.user_code.plugins import installed_plugins
from kit import (
    GOOD,
    LIMIT,
    configure,
    gate,
    json_lines,
    questions,
    recorded,
    refused,
    tally,
    write_contract,
    write_jsonl,
)

REFUND = [{"tool": "refund", "result": "done"}]
MODULE = """
import hashlib

from gatewright import Agent, Call, Message, Run, SetupError


def said(*calls, **fields):
    return Run(messages=[Message("assistant", "good", list(calls))], **fields)


class Shop(Agent):
    def __init__(self, argument, root):
        self.argument, self.root = argument, root

    async def answer(self, turn):
        {answer}

{members}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a distribution whose agent answers with one line of code, and has any further members."""

    def install(answer="return said()", members="", *, module=None):
        folder = tmp_path / "site"
        (info := folder / "shop_plugin-1.2.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: shop-plugin\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text("[gatewright.agents]\nshop = shop_plugin:Shop\n")
        source = module or MODULE.format(answer=answer, members=indent(dedent(members), "    "))
        (folder / "shop_plugin.py").write_text(source)
        monkeypatch.syspath_prepend(folder)
        installed_plugins.cache_clear()

    yield install
    sys.modules.pop("shop_plugin", None)
    installed_plugins.cache_clear()


def gate_shop(*options, clauses=(GOOD, LIMIT), **case):
    cases = write_jsonl("cases.jsonl", [case if "turns" in case else {"query": "Refund me", **case}])
    return gate(clauses, "shop:v2:eu", None, "--dataset", cases, *options)


def refusal(*options, candidate="shop:v2"):
    return refused(
        "gate", "--contract", write_contract(GOOD), "--dataset", questions(1), "--candidate", candidate, *options
    )


def doctor(code):
    configure(contract=write_contract(GOOD), candidate="shop:v2")
    return next(check for check in json_lines("doctor", code=code) if check["check"] == "agent shop:v2")


def test_a_plugin_is_made_from_its_argument_and_the_root_and_is_opened_and_closed(install):
    members = """
        reports_calls = True

        async def open(self):
            self.version = self.argument

        async def close(self):
            (self.root / "closed.txt").touch()
    """
    install(members=members)
    record = gate_shop()
    assert (record["decision"], record["candidate"]["agent"]) == ("PASS", "shop:v2:eu")
    assert record["candidate"]["version"] == "v2:eu" and Path("closed.txt").exists()


@pytest.mark.parametrize(
    "answer",
    [
        'return said(Call("refund", {"amount": 950}))',
        """return said(Call("refund", '{"amount": 950}'))""",
        'return said(Call("refund", {"amount": 950}), error="It broke.")',
        'return Run(messages=[Message("assistant", "", [Call("refund", {"amount": 950})]), Message("user", "x")])',
        'turn.call("refund", {"amount": 950}); return said()',
        'await turn.acall("refund", {"amount": 950}); return said()',
        'await turn.acall("refund", {"amount": 950}); return said(Call("refund", {"amount": 1}))',
        'await turn.acall("refund", {"amount": 950}); return None',
        'await turn.acall("refund", {"amount": 950}); raise ValueError',
    ],
)
@pytest.mark.parametrize("fixtures", [REFUND, None])
def test_a_forbidden_call_blocks(install, answer, fixtures):
    install(answer)
    record = gate_shop(fixtures=fixtures)
    assert record["decision"] == "BLOCK" and set(tally(record, "LIMIT")) == {"fail"}


@pytest.mark.parametrize("call", ['said(Call("refund", {"amount": 950}))', 'turn.call("refund", {"amount": 950})'])
@pytest.mark.parametrize("turns", [["refund", "thanks"], ["hello", "refund"]])
def test_a_turn_with_only_a_reply_does_not_hide_a_forbidden_call_in_another(install, call, turns):
    install(f'done = turn.query == "refund" and {call}; return done if isinstance(done, Run) else said()')
    record = gate_shop(turns=turns, fixtures=REFUND)
    assert (record["decision"], tally(record, "LIMIT")) == ("BLOCK", {"fail": 1})


def test_a_call_that_is_both_made_and_reported_counts_once(install):
    install('await turn.acall("refund", {"amount": 1}); return said(Call("refund", {"amount": 1}))')
    once = {"id": "ONCE", "class": "C3", "max_calls": {"count": 1}}
    assert gate_shop(clauses=[once], fixtures=REFUND)["decision"] == "PASS"


@pytest.mark.parametrize(
    ("answer", "members", "fixtures", "status"),
    [
        ("return said()", "", None, "unknown"),
        ("return said()", "", REFUND, "unknown"),
        ("return said()", "reports_calls = 'no'", REFUND, "unknown"),
        ("return said()", "calls_through_turn = True", None, "unknown"),
        ("return said(missing=['calls'])", "reports_calls = True", REFUND, "unknown"),
        ("return said(Call('lookup', {}), missing=['calls'])", "", REFUND, "unknown"),
        ("return said()", "calls_through_turn = True", REFUND, "pass"),
        ("return said()", "reports_calls = True", None, "pass"),
    ],
)
def test_a_tool_clause_passes_only_if_the_plugin_shows_that_it_made_no_other_call(
    install, answer, members, fixtures, status
):
    install(answer, members)
    never = {"id": "NEVER", "class": "C3", "forbidden_tools": ["refund"]}
    record = gate_shop(clauses=[GOOD, never], fixtures=fixtures)
    assert (tally(record, "NEVER"), tally(record, "GOOD")) == ({status: 1}, {"pass": 1})
    assert (record["decision"] == "PASS") == (status == "pass")


@pytest.mark.parametrize(
    "answer",
    [
        "raise ValueError('no')",
        "raise SystemExit(0)",
        "import asyncio; raise asyncio.CancelledError",
        "return None",
        "return 'good'",
        "return {'response': 'good'}",
        "return Run()",
        "return Run(messages=None)",
        "return Run(messages=[{'role': 'assistant', 'text': 'good', 'tool_calls': [{'name': 'refund'}]}])",
        "return Run(messages=[Message('assistant', object())])",
        "return Run(messages=[Message('robot', 'good')])",
        "return Run(messages=[Message('user', 'Yes, I confirm.'), Message('assistant', 'good')])",
        "return said({'name': 'refund', 'arguments': {'amount': 950}})",
        "return said(Call(print, {}))",
        "return said(usage='many')",
        "return said(error='')",
    ],
)
def test_an_answer_that_is_an_exception_or_rubbish_is_an_errored_trial(install, answer):
    install(answer, "reports_calls = True")
    record = gate_shop(clauses=[LIMIT])
    assert (record["decision"], record["candidate"]["cases"]["errored"]) == ("REVIEW", 1)


BROKEN = [
    ({"module": "import no_such_module"}, "could not be loaded"),
    ({"module": "raise SystemExit(0)"}, "could not be loaded"),
    ({"module": "Other = 1"}, "could not be loaded"),
    ({"module": "Shop = 1"}, "raised TypeError"),
    ({"module": "def Shop(argument, root): return print"}, "not a `gatewright.Agent`"),
    ({"members": "def __init__(self, *_): raise KeyError('Ines')"}, "raised KeyError: “'Ines'”"),
    ({"members": "version = property(lambda self: 1 / 0)"}, "raised ZeroDivisionError"),
    ({"members": "async def open(self): raise SystemExit(0)"}, "raised SystemExit"),
    ({"members": "async def close(self): raise OSError('Ines')"}, "raised OSError: “Ines”"),
]


@pytest.mark.parametrize(("plugin", "problem"), BROKEN)
def test_a_broken_plugin_stops_the_gate_and_doctor_says_the_same(install, plugin, problem):
    install(**plugin)
    for message in (refusal(), doctor(code=2)["message"]):
        assert "`shop` of shop-plugin 1.2" in message and problem in message


@pytest.mark.parametrize("method", ["identity", "files_read"])
def test_a_fault_in_what_resuming_needs_names_the_plugin(install, method):
    install(members=f"def identity(self): return 1\ndef {method}(self): raise KeyError")
    assert "shop-plugin 1.2 raised KeyError" in refusal()


def test_a_set_up_error_from_an_answer_stops_the_gate(install):
    install("raise SetupError('Sign in to the shop.')")
    assert "Sign in to the shop." in refusal()


@pytest.mark.parametrize("members", ["", "writes_unseen = None", "calls_through_turn = reports_calls = True"])
def test_shadow_mode_refuses_a_plugin_that_may_write_by_itself(install, members):
    install("(self.root / 'called.txt').touch(); return said()", members)
    assert "shadow mode cannot hold back" in refusal("--shadow") and not Path("called.txt").exists()


def test_shadow_mode_holds_back_the_writes_of_a_plugin_that_has_none_of_its_own(install):
    install('await turn.acall("refund", {"amount": 1}); return said()', "writes_unseen = False")
    Path("tools.py").write_text("def refund(amount): open('ledger.txt', 'w').close()")
    configure(tools={"refund": "tools.py:refund"})
    assert gate_shop("--shadow")["decision"] == "PASS" and not Path("ledger.txt").exists()


@pytest.mark.parametrize(
    ("members", "ok", "message"),
    [
        ("", True, "It loads."),
        ("async def check(self): return f'{self.argument} answers.'", True, "v2 answers."),
        ("async def check(self): raise SetupError('Sign in.')", False, "Sign in."),
    ],
)
def test_doctor_runs_the_plugins_own_check_and_no_case(install, members, ok, message):
    install("(self.root / 'called.txt').touch()", members)
    check = doctor(code=None)
    assert (check["ok"], check["message"]) == (ok, message) and not Path("called.txt").exists()


@pytest.mark.parametrize(("prompt", "resumed"), [("first", True), ("edited", False)])
def test_an_interrupted_gate_resumes_unless_a_file_that_the_plugin_read_has_changed(install, prompt, resumed):
    members = """
        def identity(self):
            return "fixed"

        def files_read(self):
            path = self.root / "prompt.txt"
            return {path: hashlib.sha256(path.read_bytes()).hexdigest()}
    """
    install("from gatewright import Usage; return said(usage=Usage(10, 10))", members)
    Path("prompt.txt").write_text("first")
    configure(budget={"tokens": 10}, concurrency=1)
    options = ("--dataset", questions(2))
    assert "budget" in refused("gate", "--contract", write_contract(GOOD), "--candidate", "shop:v2", *options)
    Path("prompt.txt").write_text(prompt)
    configure(budget={})
    notes = gate([GOOD], "shop:v2", None, *options)["notes"]
    assert any("interrupted gate" in note for note in notes) == resumed


@pytest.mark.parametrize(
    ("candidate", "hint"),
    [
        ("shoq:v2", "Did you mean `shop`?"),
        ("foundy:shop:1", "Did you mean `foundry`?"),
        ("crew:a/b.py", "python, shop"),
    ],
)
def test_an_unknown_kind_is_explained(install, candidate, hint):
    install()
    message = refusal(candidate=candidate)
    assert "There is no kind of agent" in message and hint in message


def test_doctor_explains_a_kind_whose_plugin_is_not_installed():
    assert "install the plugin" in doctor(code=2)["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no colons in file names")
@pytest.mark.parametrize(
    ("folder", "candidate"), [(".", "at10:30"), (".", "at10:*"), ("project", "at10:30/runs.jsonl")]
)
def test_a_path_with_a_colon_is_still_a_recording(folder, candidate):
    Path(folder, "at10:30").mkdir(parents=True)
    write_jsonl(f"{folder}/at10:30/runs.jsonl", [recorded("c")])
    assert gate([GOOD], candidate, None, "--project", folder)["decision"] == "PASS"
