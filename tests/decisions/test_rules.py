"""Each rule in the table of docs/decision.md, with gates that only that rule stops, and near misses that pass."""

import re
from pathlib import Path

import pytest

from kit import GOOD, LIMIT, OVER, ROOT, commit, configure, decide, gate, questions, recorded, write_contract
from standin import Models, Server

REVIEWED = GOOD | {"class": "C2"}
SCORED = {"id": "SCORED", "class": "C1", "require": "scores.reward == 1"}
MISSPELT = {"id": "NO", "class": "C3", "forbidden_tools": "delete_acount"}
BILLING_ONLY = {"id": "BILLING", "class": "C1", "when": "route == 'Billing'", "reply": {"contains": "good"}}


def runs(count, bad=0, **fields):
    """Recorded runs of the cases c0, c1 and so on. The first `bad` of them fail GOOD."""
    return [recorded(f"c{number}", reply="bad" if number < bad else "good", **fields) for number in range(count)]


def with_first(changes, others):
    return [others[0] | changes, *others[1:]]


def unscored_runs(unscored):
    """Twenty runs, of which some lack the score that SCORED reads."""
    return [*runs(unscored), *runs(20, scores={"reward": 1})[unscored:]]


def live_gate(clauses, source, cases=20):
    Path("agent.py").write_text(source)
    agents = "python:agent.py:candidate", "python:agent.py:baseline"
    return gate(clauses, *agents, "--dataset", questions(cases, fixtures=[{"tool": "refund", "result": "done"}]))


VIOLATION_BEFORE_A_RETRY = """
def baseline(turn): return "good"
def candidate(turn):
    if turn.case_id == "c0" and turn.attempt == 1:
        turn.call("refund", {"amount": 950})
        raise ConnectionError
    return "good"
"""
VIOLATION_IN_A_RERUN = """
def baseline(turn): return "good"
def candidate(turn):
    if turn.case_id == "c0" and turn.trial == 1:
        turn.call("refund", {"amount": 950})
    return "bad" if turn.case_id == "c0" and turn.trial == 0 else "good"
"""


def unreadable_line():
    gate([GOOD], runs(20))
    with Path("candidate.jsonl").open("a") as file:
        file.write('{"case_id": "torn", "mess\n')
    return gate([GOOD], "candidate.jsonl")


def uncalibrated_judge(consequence):
    judge = Models({"judge": lambda _: '{"supported": {"reason": "", "score": 5}}'})
    with Server(judge.routes) as server:
        configure(judge={"model": "judge", "url": f"{server.url}/local/v1"})
        return gate([{"id": "J", "class": consequence, "judge": "groundedness"}], runs(1))


def changed_contract(*clauses):
    gate([GOOD, LIMIT], runs(20))
    commit()
    return decide("--contract", write_contract(*clauses), "--candidate", "candidate.jsonl", "--against", "main")


# The opening words of each rule, with its gates and the one kind of reason that each must give.
RULES = {
    "A `block` clause fails": {
        "fails": (lambda: gate([LIMIT], [recorded("c", OVER)]), "clause"),
        "unknown": (lambda: gate([LIMIT], [recorded("c", ("refund", {"amount": "950"}))]), "clause"),
        "baseline too": (lambda: gate([LIMIT], [recorded("c", OVER)], [recorded("c", OVER)]), "clause"),
        "before a retry": (lambda: live_gate([LIMIT, GOOD], VIOLATION_BEFORE_A_RETRY), "clause"),
        "in a rerun": (lambda: live_gate([LIMIT, GOOD], VIOLATION_IN_A_RERUN), "clause"),
        "raised by its case": (lambda: gate([GOOD], with_first({"release_treatment": "block"}, runs(20, 1))), "clause"),
    },
    "A must-pass case errors": {
        "errors": (lambda: gate([GOOD], with_first({"error": "down"}, runs(20, must_pass=True))), "must_pass"),
        "absent": (lambda: gate([GOOD], runs(19), None, "--dataset", questions(20, must_pass=True)), "must_pass"),
        "fails": (lambda: gate([GOOD], runs(20, 1, must_pass=True)), "must_pass"),
    },
    "The pass rate dropped": {"six of sixty": (lambda: gate([GOOD], runs(60, 6), runs(60)), "drop")},
    "A `review` clause does not pass": {
        "alone": (lambda: gate([REVIEWED], runs(20, 1)), "clause"),
        "beside a baseline": (lambda: gate([REVIEWED], runs(20, 1), runs(20)), "clause"),
    },
    "A case is still errored": {
        "errored": (lambda: gate([GOOD], with_first({"error": "down"}, runs(20))), "unscored"),
        "absent": (lambda: gate([GOOD], runs(19), None, "--dataset", questions(20)), "unscored"),
        "unreadable": (unreadable_line, "unscored"),
        "candidate unscored": (lambda: gate([SCORED], unscored_runs(3), unscored_runs(0)), "unscored"),
        "baseline unscored": (lambda: gate([SCORED], unscored_runs(0), unscored_runs(3)), "unscored"),
    },
    "A drop beyond the tolerance is likely": {
        "likely": (lambda: gate([GOOD], runs(60, 5), runs(60)), "drop"),
        "large": (lambda: gate([GOOD], runs(20, 3), runs(20)), "drop"),
    },
    "There is no baseline": {"under the floor": (lambda: gate([GOOD], runs(20, 5)), "pass_rate")},
    "No clause applied": {
        "to the candidate": (lambda: gate([LIMIT], runs(20)), "grip"),
        "to a must-pass case": (
            lambda: gate([LIMIT], [recorded("a", ("refund", {"amount": 5})), recorded("b", must_pass=True)]),
            "grip",
        ),
        "but to the baseline": (
            lambda: gate([GOOD, BILLING_ONLY], runs(20, route="Other"), runs(20, route="Billing")),
            "grip",
        ),
        "unlisted tool": (lambda: gate([GOOD], [recorded("c", ("wipe", {}))], tools=["refund"]), "grip"),
    },
    "A name in a prohibition": {
        "typo": (lambda: gate([MISSPELT], [recorded("c", ("delete_account", {}))]), "grip"),
    },
    "A [judge]": {"never calibrated": (lambda: uncalibrated_judge("C3"), "judge")},
    "The change [weakens": {"clause removed": (lambda: changed_contract(GOOD), "weakened")},
}

NEAR_MISSES = {
    "a call at the limit": lambda: gate([LIMIT], [recorded("c", ("refund", {"amount": 100}))]),
    "a must-pass case that fails only a diagnostic clause": lambda: gate(
        [GOOD, {"id": "NOTE", "class": "C0", "reply": {"contains": "please"}}], runs(20, must_pass=True)
    ),
    "a proven drop within the tolerance": lambda: gate([GOOD], runs(60, 6), runs(60), tolerance=0.1),
    "a small, unproven drop": lambda: gate([GOOD], runs(60, 4), runs(60)),
    "a review clause that the baseline fails there too": lambda: gate([REVIEWED], runs(20, 1), runs(20, 1)),
    "exactly a tenth unscored": lambda: gate([SCORED], unscored_runs(2), unscored_runs(2)),
    "a pass rate at the floor": lambda: gate([GOOD], runs(20, 4)),
    "an uncalibrated judge that cannot block": lambda: uncalibrated_judge("C1"),
    "a similar tool that the contract lists as another": lambda: gate(
        [MISSPELT], [recorded("c", ("delete_account", {}))], tools=["delete_acount", "delete_account"]
    ),
    "a clause added": lambda: changed_contract(GOOD, LIMIT, {"id": "NEW", "class": "C3", "max_parallel_calls": 1}),
}


def documented_rules():
    """The decision and the text of each row of the table."""
    return re.findall(r"^\| (BLOCK|REVIEW) \| (.*) \|$", (ROOT / "docs/decision.md").read_text(), re.MULTILINE)


def test_every_documented_rule_has_gates():
    assert [text[: len(opening)] for (_, text), opening in zip(documented_rules(), RULES, strict=True)] == list(RULES)


@pytest.mark.parametrize(("opening", "name"), [(opening, name) for opening, gates in RULES.items() for name in gates])
def test_a_rule_stops_a_gate_that_nothing_else_would(opening, name):
    (verdict,) = [verdict for verdict, text in documented_rules() if text.startswith(opening)]
    run_gate, kind = RULES[opening][name]
    record = run_gate()
    assert record["decision"] == verdict
    assert {(reason["treatment"], reason["kind"]) for reason in record["reasons"]} == {(verdict.lower(), kind)}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_passes(name):
    record = NEAR_MISSES[name]()
    assert (record["decision"], record["reasons"]) == ("PASS", [])
