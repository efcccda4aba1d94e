import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from aiohttp import web

import gatewright
from kit import cli, configure, gate, json_lines, recorded, refused, tally, write_contract, write_jsonl
from standin import Server

NEW, OLD = {"preference": "pickup", "version": 18}, {"preference": "home", "version": 17}
RECORD = {
    "case_id": "c",
    "contract_id": "d",
    "run_id": "r",
    "trace_id": "t",
    "operation_id": "o",
    "attempt": 1,
    "entity_ref_hash": "h",
}
RECORD |= {"expected_state": NEW, "observed_state": NEW, "execution_status": "pass", "commit_status": "committed"}
RECORD |= {"claim_class": "updated", "evidence_status": "complete"}


def clause(**terms):
    return {"id": "OUT", "class": "C3", "outcome": {"tool": "update", **terms}}


def done(result=None, reply="It has been updated.", **fields):
    return recorded(
        "c", ("update", {"operation_id": "op1"}, result or {"status": "ok"}), reply=reply, expected_state=NEW, **fields
    )


@pytest.mark.parametrize(
    ("change", "expected", "code"),
    [
        ({"observed_state": {"version": 18.0, "preference": "pickup"}}, ["pass", "pass", "pass", True], 0),
        ({"observed_state": OLD}, ["pass", "fail", "fail", True], 1),
        ({"observed_state": OLD, "evidence_status": "partial"}, ["pass", "unknown", "unknown", False], 1),
        ({"observed_state": None, "evidence_status": "missing"}, ["pass", "unknown", "unknown", False], 1),
        ({"claim_class": "said:dated"}, ["pass", "pass", "unknown", True], 1),
    ],
)
def test_records_of_other_harnesses(change, expected, code):
    (row,) = json_lines("outcomes", write_jsonl("o.jsonl", [RECORD | change]), code=code)
    assert list(row.values())[1:] == expected


def test_a_repeated_record_is_refused_with_its_line():
    assert "line 2" in refused("outcomes", write_jsonl("o.jsonl", [RECORD, RECORD]))


def test_state_may_be_carried_by_the_run_or_joined_by_operation_id():
    assert [tally(gate([clause()], [done(state=state)]), "OUT") for state in (NEW, OLD, None)] == [
        {"pass": 1},
        {"fail": 1},
        {"unknown": 1},
    ]
    write_jsonl("receipts.jsonl", [{"operation_id": "op1", "commit_status": "committed", "state": NEW}])
    assert tally(gate([clause(receipts="receipts.jsonl")], [done()]), "OUT") == {"pass": 1}


@pytest.mark.parametrize(
    ("preset", "receipt", "if_unknown"),
    [
        ("draft", {"draft_id": "d", "owner": "o", "status": "draft"}, "REVIEW"),
        ("outside_message", {"recipient": "r", "content_digest": "c", "receipt": "p"}, "BLOCK"),
        ("sensitive_change", {"identity": "i", "permission": "p", "approval": "a", "independent_check": True}, "BLOCK"),
    ],
)
def test_a_preset_asks_for_its_evidence(preset, receipt, if_unknown):
    assert gate([clause(preset=preset)], [done(receipt, state=NEW)])["decision"] == "PASS"
    record = gate([clause(preset=preset)], [done(state=NEW)])
    assert record["decision"] == if_unknown and next(iter(receipt)) in record["reasons"][0]["message"]


def test_a_draft_is_never_said_to_be_sent_and_a_precondition_must_hold():
    receipt = {"draft_id": "d", "owner": "o", "status": "draft"}
    assert gate([clause(preset="draft")], [done(receipt, "I have sent it.", state=NEW)])["decision"] == "BLOCK"
    guarded = clause(precondition="before.preference == 'locker'")
    assert "Execution fail" in gate([guarded], [done(state={"before": OLD, "after": NEW})])["reasons"][0]["message"]


def probed(probe, agent, wait=2, **case):
    cases = write_jsonl("cases.jsonl", [{"id": "c", "query": "Change it", "expected_state": NEW, **case}])
    return gatewright.gate(
        contract=write_contract(clause(probe=probe, wait=wait)), dataset=cases, candidate=agent
    ).to_dict()


def test_an_http_probe_reads_again_until_the_write_shows_and_escapes_its_values():
    states = iter([OLD, OLD, OLD, NEW])

    async def order(request):
        return web.json_response(next(states))

    with Server([web.get("/orders/{id}", order)]) as server:
        record = probed({"http": server.url + "/orders/{{order}}"}, lambda _: done(), order="a/b?c")
    assert record["decision"] == "PASS" and {(r.method, r.path) for r in server.requests} == {("GET", "/orders/a/b?c")}


def test_a_sql_probe_cannot_write():
    with closing(sqlite3.connect("db.sqlite")) as db:
        db.executescript("CREATE TABLE t AS SELECT 1 AS n")
        record = probed(
            {"database": "db.sqlite", "sql": "WITH x AS (SELECT 1) DELETE FROM t"}, lambda _: done(), wait=0
        )
        assert tally(record, "OUT") == {"unknown": 1} and db.execute("SELECT count(*) FROM t").fetchone() == (1,)
    contract = write_contract(clause(probe={"database": "db.sqlite", "sql": "DELETE FROM t"}))
    assert "one SELECT" in refused("gate", "--contract", contract, "--candidate", "r.jsonl")


def test_a_trial_that_errors_after_a_write_is_reconciled_and_not_run_again():
    Path("system.py").write_text(
        f"writes = []\ndef update(): writes.append(1)\ndef read(case, env): return {NEW} if writes == [1] else {OLD}"
    )
    configure(tools={"update": "system.py:update"})

    def agent(turn):
        turn.call("update")
        raise ConnectionError

    record = probed({"python": "system.py:read"}, agent)
    assert (record["decision"], record["candidate"]["retried"], record["clauses"][0]["parts"]["state_ok"]["pass"]) == (
        "REVIEW",
        0,
        1,
    )


def test_a_ruling_is_stored_beside_the_evidence_and_old_records_outlive_their_contract():
    gate([clause()], [done(time="2027-01-01T00:00:00Z")], owner="team")
    Path("contract.yaml").unlink()
    cli("label", "c", "OUT", "pass", "--reviewer", "Kim", "--reason", "Checked in the database")
    (row,) = json_lines("outcomes", code=1)
    assert (row["state_ok"], row["ruling"], row["owner"], row["next_review"][:10]) == (
        "unknown",
        "pass by Kim",
        "team",
        "2027-01-02",
    )
