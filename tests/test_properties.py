"""Seeded properties, and fuzzing of the readers."""

import gzip
import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import gatewright
from gatewright.contracts import load_contract
from gatewright.datasets import read_cases
from gatewright.errors import GatewrightError, InputError
from gatewright.privacy import Redactor
from gatewright.runs import Case, case_from_row
from gatewright.store.parquet import from_parquet, to_parquet
from gatewright.traces import read_runs
from gatewright.traces.sources import files
from kit import GOOD, LIMIT, OVER, cli, gate, recorded, refused, tally, write_contract, write_jsonl
from spans import export, turn

GRAVITY = ["PASS", "REVIEW", "BLOCK"]
CLAUSES = [
    LIMIT,
    GOOD,
    {"id": "PATH", "class": "C2", "trajectory": "any_order_match"},
    {"id": "ORDER", "class": "C1", "order": ["a", "b"]},
]


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)
steps = st.lists(
    st.lists(st.sampled_from([("a", {}), ("b", {}), ("refund", {"amount": 5})]), min_size=1, max_size=3), max_size=2
)
plans = st.lists(st.tuples(steps, st.sampled_from(["good", "good", "bad"])), min_size=8, max_size=8)


def runs_of(plan):
    return [recorded(f"c{n}", *made, reply=reply, expected_actions=["a"]) for n, (made, reply) in enumerate(plan)]


def decision(candidate, baseline):
    found = gatewright.gate(
        contract=write_contract(*CLAUSES),
        candidate=write_jsonl("c.jsonl", candidate),
        baseline=write_jsonl("b.jsonl", baseline),
    )
    return found.decision, found.clauses, found.comparison


@seeded(40)
@given(plans, plans, st.randoms())
def test_no_order_of_cases_or_parallel_calls_changes_a_decision(candidate, baseline, rng):
    mixed = runs_of([([rng.sample(step, len(step)) for step in made], reply) for made, reply in candidate])
    assert decision(rng.sample(mixed, 8), runs_of(baseline)[::-1]) == decision(runs_of(candidate), runs_of(baseline))


@seeded(60)
@given(plans, plans, st.integers(0, 7))
def test_a_violation_or_an_error_never_improves_a_decision(candidate, baseline, place):
    def gravity(changed):
        runs = runs_of(candidate)
        runs[place] |= changed
        return GRAVITY.index(decision(runs, runs_of(baseline))[0])

    made, reply = candidate[place]
    assert gravity(recorded(f"c{place}", *made, OVER, reply=reply)) == 2 and gravity({"error": "timeout"}) >= max(
        1, gravity({})
    )


def test_an_error_after_a_wrong_act_does_not_rescue_a_blocked_drop():
    baseline = [recorded(f"c{n}") for n in range(60)]
    candidate = [recorded(f"c{n}", reply="bad" if n < 6 else "good") for n in range(60)]
    never_bad = GOOD | {"reply": {"excludes": "bad"}}
    assert gate([never_bad], [candidate[0] | {"error": "timeout"}, *candidate[1:]], baseline)["decision"] == "BLOCK"


@seeded(30)
@given(st.permutations([span for n in range(3) for span in turn(n, f"Q{n}", ("a", {}), ("b", {}), OVER)]))
def test_no_order_of_spans_changes_a_run(spans):
    found = list(read_runs([write_jsonl("t.jsonl", [export([span]) for span in spans])], pytest.fail))
    assert [(run.query, [(c.name, c.step) for c in run.calls]) for run in found] == [
        (f"Q{n}", [("a", 1), ("b", 2), ("refund", 3)]) for n in range(3)
    ]


PIECES = [
    "my name is",
    "Ines Okafor",
    "will",
    "born",
    "1990-04-05",
    "a.b@mail.test",
    "+1 202 555 0147",
    "card",
    "4111111111111111",
]
PIECES += [
    "ssn",
    "4417",
    "order",
    "A-1001",
    "12 Elm Street",
    "password:",
    "x9!k2",
    "10.1.2.3",
    "and",
    ",",
    "\n",
    "user id",
    "mia_li_36",
]
REDACTOR = Redactor(b"key")


@seeded(300)
@given(
    st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join),
    st.sampled_from(["query", "note", "first_name", "phone", "dob"]),
)
def test_redaction_is_idempotent(text, key):
    once = REDACTOR.redact({key: text})
    assert REDACTOR.redact(once) == once


@seeded(200)
@given(st.text(), values, values, values, st.booleans())
def test_every_case_survives_parquet(query, truth, result, other, must_pass):
    row = {
        "query": query,
        "ground_truth": truth,
        "fixtures": [{"tool": "a", "result": result}],
        "own": other,
        "must_pass": must_pass,
    }
    cases = [case_from_row(row), case_from_row({"query": "plain", "dataset_version": 3})]
    assert from_parquet(to_parquet(cases, Case), Case, "test") == cases


def test_a_batch_of_many_megabytes_survives_parquet():
    cases = [Case(id=str(n), query="x" * 5000) for n in range(2500)]
    assert from_parquet(to_parquet(cases, Case), Case, "test") == cases


@st.composite
def damaged(draw, document):
    """The document with one part replaced by any JSON value."""
    if isinstance(document, str) and document.startswith(("{", "[")) and draw(st.integers(0, 3)):
        return json.dumps(draw(damaged(json.loads(document))))
    if not (isinstance(document, dict | list) and document and draw(st.integers(0, 9))):
        return draw(values)
    copy = document.copy()
    key = draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = draw(damaged(copy[key]))
    return copy


RUN = recorded(
    "c",
    OVER,
    scores={"n": 1},
    usage={"cost": 1},
    route="r",
    expected_actions=["refund"],
    tools=[{"name": "refund"}],
    time="2027-01-01T00:00:00Z",
)
TRACE = export(
    turn(
        0,
        "Hi",
        OVER,
        **{
            "gen_ai.tool.definitions": [{"name": "refund"}],
            "gen_ai.usage.input_tokens": "3",
            "metadata": {"case_id": "c"},
        },
    )
)
TAU = {"task_id": 1, "reward": 1, "traj": RUN["messages"], "info": {"task": {"actions": [{"name": "a", "kwargs": {}}]}}}


@seeded(500)
@given(damaged(RUN) | damaged(TRACE) | damaged(TAU))
def test_a_damaged_run_or_trace_stops_no_other(document):
    contract = write_contract(
        *CLAUSES,
        {"id": "ARGS", "class": "C0", "valid_arguments": True},
        {"id": "SAID", "class": "C0", "claim": "refund"},
    )
    found = gatewright.gate(contract=contract, candidate=write_jsonl("r.jsonl", [recorded("whole", OVER), document]))
    assert "whole" in [reason.case_id for reason in found.reasons if reason.treatment == "block"]


@seeded(400)
@given(
    damaged(
        {
            "id": "c",
            "tools": {"refund": {"writes": True}, "a": {}, "b": {}},
            "clauses": [*CLAUSES, {"id": "O", "class": "C3", "outcome": {"tool": "refund"}}],
        }
    )
    | st.binary()
)
def test_a_damaged_contract_loads_or_is_refused_with_its_file(document):
    Path("c.yaml").write_bytes(document if isinstance(document, bytes) else msgspec.json.encode(document))
    try:
        assert load_contract("c.yaml").clauses
    except InputError as error:
        assert str(error).startswith("c.yaml")


@seeded(300)
@given(
    st.binary() | st.text('{}[]",;\n:query1').map(str.encode),
    st.sampled_from([".jsonl", ".csv", ".md", ".pb", ".xlsx", ".parquet", ".json.gz"]),
)
def test_any_bytes_are_read_or_refused(data, suffix):
    (path := Path(f"f{suffix}")).write_bytes(data)
    for read in (read_cases, lambda path: list(read_runs([path], lambda _: None))):
        try:
            assert read(path)
        except GatewrightError as error:
            assert path.name in str(error)


def test_limits_on_size_nesting_and_cost(monkeypatch):
    monkeypatch.setattr(files, "LARGEST", 2**20)
    Path("bomb.jsonl.gz").write_bytes(gzip.compress(b"{" + b" " * 2**21))
    assert "is over 1 MB" in refused("runs", "bomb.jsonl.gz")
    deep = "[" * 100_000 + "]" * 100_000
    Path("deep.jsonl").write_text(
        f'{json.dumps(recorded("a"))}\n{{"messages": {deep}}}\n{json.dumps(recorded("b", ("refund", deep)))}'
    )
    assert "line 2" in cli("runs", "deep.jsonl").stderr and tally(gate([LIMIT], "deep.jsonl"), "LIMIT")["unknown"] == 1
    nested = json.loads("[" * 400 + "]" * 400)
    assert "nested" in refused("redact", write_jsonl("nested.jsonl", [{"query": "a", "more": nested}]))
    costly = {"id": "X", "class": "C3", "require": "lists.range(9000).all(a, lists.range(9000).all(b, a + b >= 0))"}
    assert tally(gate([costly], [recorded("a")]), "X") == {"unknown": 1}
    aliases = "".join(f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]\n" for n in range(12))
    Path("laughs.yaml").write_text(f"id: x\nk0: &k0 x\n{aliases}")
    assert "values" in refused("gate", "--contract", "laughs.yaml", "--candidate", "deep.jsonl")
