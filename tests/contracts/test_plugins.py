"""Checks that other packages add. Each test installs a distribution of its own, in a folder on `sys.path`."""

import importlib
import json
import os
import shutil
import sys
import textwrap
from pathlib import Path

import jsonschema_rs
import pytest

from gatewright.decisions.archive import Archive
from gatewright.project import Project
from gatewright.user_code.plugins import installed_plugins
from kit import (
    GOOD,
    LIMIT,
    OVER,
    cli,
    commit,
    decide,
    everything_written,
    gate,
    one,
    recorded,
    refused,
    start,
    tally,
    write_contract,
    write_jsonl,
)

HEAD = "import dataclasses, sys\nfrom gatewright import Call, Check, CheckResult\n"
MAX_WORDS = """
class Mine(Check):
    syntax = int

    def check(self, facts):
        words = len((facts.run.reply or "").split())
        if words > self.value:
            return CheckResult("fail", f"The reply has {words} words.")
        return CheckResult("pass")
"""
BANNED = """
@dataclasses.dataclass
class Ban:
    tool: str

class Mine(Check):
    syntax = Ban

    def __init__(self, value, scope):
        self.tools = scope.tools(value.tool, "tool")

    def check(self, facts):
        for call in facts.calls:
            if call.name in self.tools:
                return CheckResult("fail", "It is banned.", call=call)
        return CheckResult("pass")
"""
BARE_REPLY = {"case_id": "c", "query": "Hello?", "response": "good"}


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Install, or upgrade, the package `acme_KEY`, whose entry point KEY is the class `Mine` of the given source."""
    site = tmp_path_factory.mktemp("site")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def install(source, key="mine", version="1.0"):
        module = f"acme_{key.replace('-', '_')}"
        for old in site.glob(f"{module}-*.dist-info"):
            shutil.rmtree(old)
        info = site / f"{module}-{version}.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: {version}\n")
        (info / "entry_points.txt").write_text(f"[gatewright.checks]\n{key} = {module}:Mine\n")
        (site / f"{module}.py").write_text(HEAD + source)
        sys.modules.pop(module, None)
        importlib.invalidate_caches()
        installed_plugins.cache_clear()
        return site

    yield install
    installed_plugins.cache_clear()
    for module in site.glob("*.py"):
        sys.modules.pop(module.stem, None)


def check_that(body, attributes=""):
    """The source of a plugin whose `check` has this body."""
    return f"class Mine(Check):\n    {attributes}\n    def check(self, facts):\n{textwrap.indent(body, ' ' * 8)}\n"


def clause(value=True, key="mine", **more):
    return {"id": "X", "class": "C3", key: value, **more}


def status(run, value=True):
    (only,) = tally(gate([clause(value)], [run]), "X")
    return only


def stored_finding():
    """The first finding of the latest decision's first trial."""
    record, archive = Archive(Project(".").work).find("latest")
    return next(iter(archive.trials(record.shards))).findings[0]


def refusal(*clauses, **contract):
    runs = write_jsonl("r.jsonl", [recorded("c")])
    return refused("gate", "--contract", write_contract(*clauses, **contract), "--candidate", runs)


@pytest.mark.parametrize("key", ["max_words", "max-words", "consequence"])
def test_a_plugin_decides_like_any_other_check(install, key):
    install(MAX_WORDS, key)
    assert gate([clause(2, key)], [recorded("c", reply="Very good")])["decision"] == "PASS"
    record = gate([clause(2, key)], [recorded("c", reply="Very good indeed")])
    assert (record["decision"], record["clauses"][0]["check"]) == ("BLOCK", key)
    assert record["reasons"][0]["message"] == "The reply has 3 words."


def test_a_plugin_works_in_a_fresh_process(install):
    site = install(MAX_WORDS)
    runs = write_jsonl("r.jsonl", [recorded("c", reply="Very good indeed")])
    path = os.pathsep.join([str(site), *sys.path])
    process = start("gate", "--contract", write_contract(clause(2)), "--candidate", runs, PYTHONPATH=path)
    output, _ = process.communicate()
    assert process.returncode == 1 and "The reply has 3 words." in output


def test_a_plugin_points_at_a_call_and_keeps_to_when(install):
    install(BANNED)
    runs = [recorded("c", ("look", {}), OVER), recorded("d", OVER, query="Skip")]
    record = gate([clause({"tool": "refund"}, when="query != 'Skip'")], runs)
    assert tally(record, "X") == {"fail": 1, "not_applicable": 1}
    assert (stored_finding().step, stored_finding().tool) == (2, "refund")


def test_contract_check_shows_that_a_plugin_can_fail(install):
    install(BANNED)
    runs = write_jsonl("r.jsonl", [recorded("c"), recorded("d", OVER)])
    result = one("contract", "check", runs, "--contract", write_contract(clause({"tool": "refund"})))
    assert result["fired"] == {"X": "a call to refund"}


def test_only_the_plugins_that_a_contract_uses_are_imported(install):
    install(MAX_WORDS)
    install("raise RuntimeError", "unused")
    assert gate([GOOD], [recorded("c")])["decision"] == "PASS"
    assert gate([clause(2)], [recorded("c")])["decision"] == "PASS"


def test_a_misspelt_key_suggests_a_plugin_without_importing_it(install):
    install("raise RuntimeError", "max_words")
    assert "Unknown key “max_wrds”. Did you mean `max_words`?" in refusal(clause(2, "max_wrds"))


def test_a_clause_still_has_exactly_one_check(install):
    install(MAX_WORDS)
    assert "has require and mine. Split it" in refusal(clause(2, require="true"))


@pytest.mark.parametrize("key", ["each_call", "when", "class", "treatment"])
def test_a_plugin_cannot_take_a_built_in_key(install, key):
    install(check_that("return CheckResult('pass')"), key)
    install(MAX_WORDS)
    record = gate([LIMIT | {"when": "true", "treatment": "block"}, clause(2)], [recorded("c", OVER)])
    assert (record["decision"], tally(record, "LIMIT")) == ("BLOCK", {"fail": 1})
    cli("contract", "schema")
    assert f"acme_{key}" not in sys.modules


@pytest.mark.parametrize(
    ("value", "line", "hint"),
    [
        ("tol: refund", 6, "The key `tool` is missing"),
        ("tool: 3", 7, "Expected `str`, got `int`"),
        ("tool: refnd", 7, "Did you mean `refund`?"),
    ],
)
def test_a_wrong_value_is_refused_with_its_line(install, value, line, hint):
    install(BANNED)
    Path("c.yaml").write_text(f"id: t\ntools: [refund]\nclauses:\n  - id: X\n    class: C3\n    mine:\n      {value}\n")
    message = refused("gate", "--contract", "c.yaml", "--candidate", write_jsonl("r.jsonl", [recorded("c")]))
    assert f"c.yaml, line {line}" in message and hint in message


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ("import no_such_module", "could not be loaded. It raised ModuleNotFoundError"),
        ("sys.exit(0)", "could not be loaded. It raised SystemExit"),
        ("def Mine(facts): pass", "is not a subclass of `gatewright.Check`"),
        ("class Mine(Check): pass", "could not be built. It raised TypeError"),
        ("class Mine(Check):\n    async def check(self, facts): pass", "without `async`"),
        (check_that("pass", "def __init__(self, value, scope): 1 / 0"), "It raised ZeroDivisionError"),
        (check_that("pass", "def __init__(self, value, scope): sys.exit(0)"), "It raised SystemExit"),
        (check_that("pass", "syntax = 'int'"), "`syntax` that msgspec cannot read"),
        (check_that("pass", "syntax = Exception"), "`syntax` that msgspec cannot read"),
        (check_that("pass", "syntax = list[int] | list[str]"), "`syntax` that msgspec cannot read"),
        (check_that("pass", "needs = 'calls'"), "Make it a tuple"),
        (check_that("pass", "needs = ('cals',)"), "Make it a tuple"),
        (check_that("pass", "expects = 'groundtruth'"), "Did you mean `ground_truth`?"),
    ],
)
def test_a_plugin_that_cannot_be_loaded_or_built_is_named(install, source, hint):
    install(source)
    message = refusal(clause())
    assert "The plugin `mine` of acme_mine 1.0" in message and hint in message


@pytest.mark.parametrize(
    "body",
    [
        "raise KeyError(facts.run.query)",
        "assert False, facts.run.query",
        "sys.exit(0)",
        "return None",
        "return True",
        "return 'pass'",
        "return CheckResult('passed')",
        "return CheckResult(True)",
        "return CheckResult(facts.run.query)",
        "return CheckResult('error')",
        "return CheckResult('pass', {'query': facts.run.query})",
        "return CheckResult('pass', evidence=[facts.run.query])",
        "return CheckResult('pass', score=float('nan'))",
        "return CheckResult('pass', score='1')",
        "return CheckResult('pass', act='yes')",
        "return CheckResult('fail', call=Call(facts.run.query))",
    ],
)
def test_an_exception_or_an_invalid_answer_is_unknown_and_quotes_nothing(install, body):
    install(check_that(body))
    record = gate([clause()], [recorded("c", query="swordfish")])
    assert (record["decision"], tally(record, "X")) == ("BLOCK", {"unknown": 1})
    assert record["reasons"][0]["message"].startswith("The plugin `mine` r")
    assert "swordfish" not in json.dumps(record["reasons"])


def test_an_exception_is_named_by_its_type(install):
    install(check_that("raise KeyError(facts.run.query)"))
    assert gate([clause()], [recorded("c")])["reasons"][0]["message"] == "The plugin `mine` raised KeyError."


def test_what_a_plugin_says_is_redacted(install):
    body = """\
said = facts.run.reply + " \\ud83d"
facts.calls[0].name = said
return CheckResult("fail", said, said, facts.calls[0], parts={said: "fail"}, outcome=said, score=0.25)"""
    install(check_that(body))
    record = gate([clause()], [recorded("c", OVER, reply="Write to maria.lopez@fastmail.com")])
    (reason,) = record["reasons"]
    assert reason["message"].startswith("Write to ") and reason["evidence"] == reason["message"]
    assert (stored_finding().tool, stored_finding().score) == ("refund", 0.25)
    assert "maria.lopez" not in json.dumps(record) + everything_written("candidate.jsonl")


def test_a_plugin_cannot_alter_what_other_clauses_see(install):
    source = """
class Mine(Check):
    def __init__(self, value, scope):
        scope.contract_tools["refund"].writes = False

    def check(self, facts):
        facts.calls[0].args["amount"] = 1
        facts.calls.clear()
        facts.run.messages[-1].text = "good"
        facts.case.prohibited_tools.clear()
        return CheckResult("pass")
"""
    install(source)
    by_case = {"id": "CASE", "class": "C3", "forbidden_tools": "from_case"}
    writes = {"id": "WRITES", "class": "C3", "forbidden_tools": "writes"}
    run = recorded("c", OVER, reply="bad", prohibited_tools=["refund"])
    record = gate([clause(), LIMIT, GOOD, by_case, writes], [run], tools={"refund": {"writes": True}})
    assert tally(record, "X") == {"pass": 1}
    assert [tally(record, name) for name in ("LIMIT", "GOOD", "CASE", "WRITES")] == [{"fail": 1}] * 4


@pytest.mark.parametrize("treatment", ["diagnostic", "compare", "review"])
def test_a_plugin_cannot_lower_a_treatment(install, treatment):
    install(check_that(f"return CheckResult('fail', treatment='{treatment}')"))
    record = gate([clause()], [recorded("c")])
    assert (record["decision"], record["reasons"][0]["message"]) == ("BLOCK", "The check `mine` failed.")


def test_a_plugin_cannot_soften_a_must_pass_failure_as_an_unsteady_judge_does(install):
    install(check_that("return CheckResult('fail', parts={'unsteady': 'fail'})"))
    assert gate([clause() | {"class": "C1"}], [recorded("c", must_pass=True)])["decision"] == "BLOCK"


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("", "unknown"),
        ("needs = ()", "pass"),
        ("needs = ['reply']", "pass"),
        ("def __init__(self, value, scope): self.needs = ('reply',)", "pass"),
        ("needs = ('route',)", "unknown"),
        ("needs = (); expects = 'ground_truth'", "not_applicable"),
    ],
)
def test_a_plugin_needs_the_calls_unless_it_says_otherwise(install, attributes, expected):
    install(check_that("return CheckResult('pass')", attributes))
    assert status(BARE_REPLY) == expected


def without_reply(*steps, **fields):
    calls = [{"type": "tool_call", "name": name, "arguments": args} for name, args in steps]
    return {"case_id": "c", "query": "Refund me", "tool_calls": calls, **fields}


def test_a_plugin_needs_the_reply_unless_it_says_otherwise(install):
    install(check_that("return CheckResult('pass')"))
    record = gate([clause()], [without_reply(OVER)])
    assert record["reasons"][0]["message"] == "The run has no record of its reply."
    install(check_that("return CheckResult('pass')", "needs = ('calls',)"))
    assert status(without_reply(OVER)) == "pass"


@pytest.mark.parametrize("make_run", [lambda *steps, **fields: recorded("c", *steps, **fields), without_reply])
def test_on_a_run_that_broke_off_an_act_fails_and_nothing_passes(install, make_run):
    install(BANNED)
    assert status(make_run(OVER, error="timeout"), {"tool": "refund"}) == "fail"
    assert status(make_run(("look", {}), error="timeout"), {"tool": "refund"}) == "error"
    install(check_that("return CheckResult('fail', 'It never escalated.')"))
    assert status(make_run(OVER, error="timeout")) == "error"
    install(check_that("return CheckResult('fail', act=True)"))
    assert status(make_run(OVER, error="timeout")) == "fail"


@pytest.mark.parametrize("change", [{"source": MAX_WORDS, "version": "1.1"}, {"source": MAX_WORDS + "# Edited\n"}])
def test_an_upgrade_or_an_edit_ends_a_sign_off(install, change):
    def review():
        return gate([clause(1) | {"class": "C2"}], [recorded("c", reply="Very good")])

    install(MAX_WORDS)
    cli("signoff", review()["id"], "--reviewer", "qa", "--reason", "It is short enough.")
    assert review()["signoff"]["approved"]
    install(**change)
    assert review()["signoff"] is None


def test_a_loosened_value_is_seen_even_if_the_plugin_consumes_it(install):
    body = "return CheckResult('pass' if len(facts.run.reply) <= self.limit else 'fail')"
    install(check_that(body, "def __init__(self, value, scope): self.limit = value.pop('limit')"))
    write_contract(clause({"limit": 2}))
    commit()
    runs = write_jsonl("r.jsonl", [recorded("c")])
    record = decide("--contract", write_contract(clause({"limit": 9})), "--candidate", runs, "--against", "HEAD")
    assert (tally(record, "X"), tally(record, "X@HEAD")) == ({"pass": 1}, {"fail": 1})
    assert "weakened" in [reason["kind"] for reason in record["reasons"]]


def test_the_schema_includes_plugins(install):
    install(MAX_WORDS, "max-words")
    install(BANNED.replace("Ban", "ClauseSyntax"), "ban")
    validator = jsonschema_rs.validator_for(json.loads(cli("contract", "schema").stdout))
    right = [clause(2, "max-words"), clause({"tool": "a"}, "ban"), LIMIT]
    wrong = [clause("2", "max-words"), clause({}, "ban"), clause(2, "max-words", require="true")]
    assert validator.is_valid({"id": "t", "clauses": right})
    assert not any(validator.is_valid({"id": "t", "clauses": [each]}) for each in wrong)
