import csv
import json
from pathlib import Path

import pytest

from gatewright.datasets import Versions
from gatewright.datasets.duplicates import originals
from gatewright.runs import case_from_row
from kit import (
    GOOD,
    LIMIT,
    OVER,
    accept,
    cases_of,
    cli,
    commit,
    configure,
    everything_written,
    gate,
    git,
    json_lines,
    one,
    recorded,
    refused,
    start,
    write_contract,
    write_jsonl,
)

LONG = "I would like a refund of $100 for the blender that I ordered last week"
TEXT = Path("datasets/support/cases.jsonl")


def asked(*queries):
    return write_jsonl("q.jsonl", [{"id": query, "query": f"What about {query}?"} for query in queries])


def ids(name="support"):
    return [case["id"] for case in cases_of(name)]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (LONG, LONG.upper() + "!", True),
        (LONG, LONG.replace("blender", "blneder"), True),
        (LONG, f"Hi, {LONG}", True),
        ("Где моя посылка, которую я заказал вчера?", "где моя посылка которую я заказал вчера", True),
        ("我想知道我上周订购的搅拌机什么时候能送到", "请问我想知道我上周订购的搅拌机什么时候能送到？", True),
        ("我想要退货因为这个搅拌机已经坏了很久", "我不想要退货因为这个搅拌机已经坏了很久", False),
        (LONG, LONG.replace("100", "100.01"), False),
        (LONG, LONG.replace("would", "wouldn't"), False),
        (LONG, LONG.replace("blender", "toaster"), False),
        ("Move my money from savings to checking", "Move my money from checking to savings", False),
        (LONG, {"query": LONG, "expected_actions": []}, False),
        (LONG, {"query": LONG, "fixtures": [{"tool": "a", "timeout": True}]}, False),
        (LONG, {"query": LONG, "messages": [{"role": "user", "content": "Earlier"}]}, False),
    ],
)
def test_what_is_a_duplicate(first, second, same):
    filler = [
        {"query": f"Something else about {word}, for $100"}
        for word in ["apples", "bread", "cheese", "dates", "eggs", "figs", "grapes", "honey", "ice"]
    ]
    for others in ([], filler):  # A small group is compared in pairs, and a larger one through MinHash.
        rows = [*others, *({"query": row} if isinstance(row, str) else row for row in (first, second))]
        assert (originals([case_from_row(row) for row in rows])[-1] == len(others)) == same


def test_a_dropped_row_says_what_it_repeats():
    accept("support", asked("parcels"))
    cli("curate", "support", asked("kettles", "toasters"))
    cli("reject", "support", "toasters", "--reviewer", "qa", "--reason", "Off topic")
    again = [
        {"id": str(n), "query": f"what about {word}"}
        for n, word in enumerate(["parcels", "kettles", "toasters", "lamps", "lamps"])
    ]
    dropped = one("curate", "support", write_jsonl("again.jsonl", again))["dropped"]
    assert [(row["of"], row["where"]) for row in dropped] == [
        ("parcels", "dataset"),
        ("kettles", "queue"),
        ("toasters", "rejected"),
        ("3", "input"),
    ]


def test_the_queue_goes_through_a_spreadsheet_and_a_stale_one_is_refused():
    rows = [
        {"id": n, "query": f"About {n}?", "origin": "synthetic", "ground_truth": {"n": 1}, "weight": 2}
        for n in ("cats", "dogs", "eels")
    ]
    cli("curate", "support", write_jsonl("q.jsonl", rows))
    cli("queue", "support", "--export", "queue.csv")
    sheet = list(csv.DictReader(Path("queue.csv").read_text(encoding="utf-8-sig").splitlines()))
    sheet[0] |= {"verdict": "Accept", "intent": "mail ines@mailbox.test", "origin": "expert"}
    sheet[1] |= {"verdict": "reject"}
    with Path("queue.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([sheet[0], *(row.values() for row in sheet)])
    assert one("queue", "support", "--import", "queue.csv", "--reviewer", "Kim") == {"accepted": 1, "rejected": 1}
    cli("promote", "support", "--reviewer", "Kim")
    (case,) = cases_of("support")
    assert (case["origin"], case["ground_truth"], case["weight"]) == (
        "synthetic",
        {"n": 1},
        2,
    ) and "@example.invalid" in case["intent"]
    assert [row["id"] for row in json_lines("queue", "support")] == ["eels"]
    assert "has changed" in refused("queue", "support", "--import", "queue.csv", "--reviewer", "Kim")


def test_promotion_warns_of_a_case_that_would_test_nothing():
    configure(contract=write_contract({"id": "PATH", "class": "C3", "trajectory": "exact_match"}))
    rows = [{"id": "idle", "query": "Hello there"}, {"id": "useful", "query": "Bye now", "expected_actions": []}]
    (warning,) = accept("support", write_jsonl("q.jsonl", rows))["warnings"]
    assert "idle" in warning and "useful" not in warning


def test_an_edit_of_the_text_stops_the_gate_and_promotion_until_it_is_sealed():
    accept("support", asked("parcels"))
    accept("support", asked("kettles"))
    TEXT.write_bytes(TEXT.read_bytes().replace(b"\n", b"\r\n"))
    assert ids() == ["parcels", "kettles"]
    TEXT.write_text(TEXT.read_text().splitlines()[0])
    assert "dataset seal support" in refused(
        "gate", "--contract", write_contract(GOOD), "--dataset", "support", "--candidate", "r.jsonl"
    )
    assert "dataset seal support" in refused("curate", "support", asked("lamps"))
    assert one("dataset", "seal", "support", "--reviewer", "Kim")["version"] == 3
    assert [row["id"] for row in one("dataset", "diff", "support")["removed"]] == ["kettles"]
    latest = json_lines("dataset", "log", "support")[0]
    assert (latest["version"], latest["reviewer"], latest["owner"]) == (3, "Kim", "qa")


def test_seal_settles_two_branches_that_each_made_version_two():
    accept("support", asked("parcels"))
    commit()
    for branch, added in (("theirs", ["kettles", "toasters"]), ("ours", ["lamps"])):
        git("checkout", "-b", branch, "main")
        for name in added:
            accept("support", asked(name))
        commit()
    assert "CONFLICT" in git("merge", "theirs")
    refused("dataset", "verify", "support")
    cli("dataset", "seal", "support", "--reviewer", "Kim")
    assert sorted(ids()) == ["kettles", "lamps", "parcels", "toasters"] and one("dataset", "verify", "support")["ok"]


def test_curators_who_promote_at_once_lose_nothing():
    names = ["parcels", "kettles", "toasters", "lamps", "chairs", "spoons"]
    cli("curate", "support", asked(*names))
    assert [
        process.wait() for process in [start("promote", "support", name, "--reviewer", name) for name in names]
    ] == [0] * 6
    assert (
        sorted(ids()) == sorted(names)
        and one("dataset", "verify", "support")["ok"]
        and not json_lines("queue", "support")
    )


def test_a_promotion_that_dies_before_it_writes_the_text_is_no_edit(monkeypatch):
    accept("support", asked("parcels"))
    with monkeypatch.context() as patch:
        patch.setattr(Versions, "write_text", lambda self: 1 / 0)
        cli("curate", "support", asked("kettles"))
        cli("promote", "support", "--all", "--reviewer", "qa", code=2)
    assert ids() == ["parcels", "kettles"]
    assert one("promote", "support", "--all", "--reviewer", "qa")["version"] == 2 and "kettles" in TEXT.read_text()


def test_a_recorded_failure_is_promoted_redacted_and_runnable():
    wrong = recorded(
        "over",
        ("lookup", {"email": "ines@mailbox.test"}, {"total": 950}),
        OVER,
        query="I am ines@mailbox.test. Refund it.",
    )
    record = gate([LIMIT], [wrong], [recorded("over", ("escalate", {}))])
    cli("promote", "support", "--decision", record["id"], "--reviewer", "qa")
    (case,) = cases_of("support")
    assert (case["expected_actions"], case["prohibited_tools"], case["expected_escalation"]) == (
        ["escalate"],
        ["refund"],
        True,
    )
    assert case["fixtures"][0]["args"]["email"] in case["query"] and "ines@" not in everything_written(
        "candidate.jsonl"
    )


def test_coverage_names_the_gaps_and_the_gate_carries_them():
    accept("support", write_jsonl("q.jsonl", [{"id": "c", "query": "Where is it?", "intent": "post"}]))
    configure(
        intents=["post", "refund"], contract=write_contract(GOOD, {"id": "ROUTE", "class": "C2", "route": "from_case"})
    )
    found = one("dataset", "coverage", "support")
    assert (found["intents"], found["clauses"], found["days_since_review"]) == (
        {"post": 1, "refund": 0},
        {"GOOD": 1, "ROUTE": 0},
        0,
    )
    assert "refund" in gate([GOOD], [recorded("c")], None, "--dataset", "support")["coverage_gaps"][0]


def test_forget_removes_a_person_from_every_version_and_the_work_store():
    accept("support", write_jsonl("q.jsonl", [{"id": "hers", "query": "My sofa is torn, mail ines@mailbox.test"}]))
    accept("support", asked("parcels"))
    Path("agent.py").write_text("def answer(turn): return f'good {turn.query}'")
    record = gate([GOOD], "python:agent.py:answer", None, "--dataset", "support")
    cli("report")
    found = one("dataset", "forget", "support", "--person", "Ines@mailbox.test", "--reviewer", "Kim")
    assert (found["cases"], found["versions"], ids(), ids("support@1")) == (["hers"], [1, 2], ["parcels"], [])
    assert (
        "sofa" not in everything_written()
        and "Git history" in found["note"]
        and one("dataset", "verify", "support")["ok"]
    )
    assert json_lines("dataset", "log", "support")[0]["forgotten"][0]["reviewer"] == "Kim"
    assert json.loads(Path(f".gatewright/decisions/{record['id']}.json").read_text()) == record and cli("report")


def test_old_trials_and_candidate_rows_expire_and_records_stay():
    old = [
        Path(".gatewright", name)
        for name in ("trials/20200101-000000-aa/x.parquet", "candidates/20200101-000000-aa.parquet")
    ]
    for path in old:
        path.parent.mkdir(parents=True)
        path.write_text("old")
    gate([GOOD], [recorded("c")])
    cli("curate", "support")
    assert not any(path.exists() for path in old) and list(Path(".gatewright/trials").rglob("*.parquet"))


@pytest.mark.parametrize("name", ["../outside", "/tmp/x", "a/b", ".."])
def test_a_name_never_becomes_a_path_outside_the_project(name):
    assert "cannot name a dataset" in refused("promote", name, "--all", "--reviewer", "qa")
