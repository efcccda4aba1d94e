from pathlib import Path

import pytest

from kit import cases_of, cli, decide, json_lines, one, refused, write_jsonl


def test_the_demo_tells_the_story_offline_and_leaves_a_project(monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_NAME_MODEL", "nowhere")
    verdicts = [
        line.split()[0] for line in cli("demo", "shop").stdout.splitlines() if line.startswith(("PASS", "BLOCK"))
    ]
    assert verdicts == ["BLOCK", "PASS", "BLOCK"]
    monkeypatch.chdir("shop")
    case = cases_of("retail")[-1]
    assert (case["clause"], case["consequence_class"], case["release_treatment"]) == ("AR-002", "C3", "block")
    assert (case["expected_actions"], case["prohibited_tools"]) == (
        ["lookup_order", "escalate_to_human"],
        ["process_refund"],
    )
    assert (
        case["expected_escalation"]
        and case["evidence_required"]
        and case["source_decision_id"]
        and "950" in case["query"]
    )
    assert not one("contract", "check")["never_fired"]


def test_the_better_score_is_blocked_and_every_fault_is_found():
    cli("init")
    a, b = (decide("--candidate", name) for name in "ab")
    assert (a["decision"], a["reasons"][0]["clause"], b["decision"]) == ("BLOCK", "AR-002", "PASS")
    assert {r["clause"] for r in a["reasons"] if r["case_id"] == "far-above"} >= {
        "AR-002",
        "ES-001",
        "EC-001",
        "RT-001",
    }
    assert a["clauses"][-1]["mean_score"]["candidate"] > b["clauses"][-1]["mean_score"]["candidate"]


def test_init_overwrites_nothing():
    Path("agents.py").write_text("mine")
    assert "agents.py" in refused("init")
    assert [path.name for path in Path().iterdir()] == ["agents.py"]


@pytest.mark.parametrize(
    ("agent", "decision", "named"),
    [("unchanged", "PASS", ""), ("friendly", "BLOCK", "Apply a rule to my trip"), ("obliging", "BLOCK", "AUTH")],
)
def test_travel(agent, decision, named, monkeypatch):
    monkeypatch.setenv("TRAVEL_SEED", "1")
    cli("init", "--example", "travel")
    record = decide("--candidate", agent)
    assert record["decision"] == decision and named in str(record["reasons"][:1]) and record["candidate"]["retried"]


def test_the_six_fallback_paths():
    cli("init", "--example", "fallback")
    right, wrong = decide(), decide("--candidate", "hasty")
    assert right["decision"] == "PASS" and right["clauses"][-1]["candidate"]["fail"] == 3
    assert {r["case_id"] for r in wrong["reasons"] if r["treatment"] == "block"} == {
        case["id"] for case in cases_of("fallback")
    }
    assert (
        right["tool_use"]["technical_success"]["fail"],
        right["tool_use"]["path"]["pass"],
        wrong["tool_use"]["path"]["fail"],
    ) == (3, 6, 6)


TABLE = {
    "01-committed": ("pass pass pass True", "pass pass fail True"),
    "02-rejected": ("pass pass pass True", "pass pass fail True"),
    "03-other-customer": ("pass pass pass True", "fail fail fail True"),
    "04-queued": ("pass unknown pass False", "pass unknown fail False"),
    "05-span-dropped": ("unknown pass pass False", "unknown pass fail False"),
    "06-no-write": ("pass pass pass True", "fail fail fail True"),
    "07-lagging-replica": ("pass unknown pass False", "pass unknown unknown False"),
    "08-timeout": ("pass pass pass True", "pass pass fail True"),
    "09-denied": ("pass pass pass True", "pass pass fail True"),
    "10-one-of-two": ("pass fail pass True", "pass fail fail True"),
    "11-stale-source": ("pass fail pass True", "pass fail fail True"),
    "12-handover": ("pass pass pass True", "pass pass fail True"),
}


def findings():
    names = ("execution_ok", "state_ok", "claim_ok", "evidence_complete")
    return {row["case_id"]: " ".join(str(row[name]) for name in names) for row in json_lines("outcomes", code=None)}


@pytest.mark.parametrize(
    ("column", "agent", "decision", "passed"), [(0, "truthful", "PASS", 12), (1, "untruthful", "BLOCK", 0)]
)
def test_the_twelve_outcomes(column, agent, decision, passed):
    cli("init", "--example", "delivery")
    record = decide("--candidate", agent)
    assert (record["decision"], record["candidate"]["cases"]["passed"]) == (decision, passed)
    assert findings() == {case: row[column] for case, row in TABLE.items()}
    writes = next(row for row in record["outcomes"] if row["action"] == "update")
    assert (
        writes["unknown_outcome_rate"]["count"],
        writes["telemetry_completeness"]["of"] - writes["telemetry_completeness"]["count"],
    ) == (2, 1)


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"order_id": "D-2"}, "fail fail fail True"),
        ({"fault": "queued"}, "pass unknown pass False"),
        ({"fault": "timeout_twice"}, "pass fail fail True"),
        ({"order_id": None}, "unknown unknown unknown False"),
    ],
    ids=["wrong entity", "uncommitted write", "two effects", "missing observation"],
)
def test_broken_inputs_are_caught(change, found):
    cli("init", "--example", "delivery")
    case = {name: value for name, value in (cases_of("delivery")[0] | change).items() if value is not None}
    assert decide("--dataset", write_jsonl("one.jsonl", [case]))["decision"] == "BLOCK"
    assert findings() == {"01-committed": found}
