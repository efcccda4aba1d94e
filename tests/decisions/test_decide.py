import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

import gatewright
from gatewright.decisions import statistics
from kit import (
    DATA,
    GOOD,
    LIMIT,
    OVER,
    ROOT,
    cli,
    decide,
    gate,
    needs_data,
    questions,
    recorded,
    refused,
    tally,
    write_contract,
    write_jsonl,
)


def replies(bad, count=60):
    return [recorded(f"c{n}", reply="bad" if n < bad else "good") for n in range(count)]


@pytest.mark.parametrize(
    ("bad", "count", "decision"),
    [(1, 60, "PASS"), (5, 60, "REVIEW"), (6, 60, "BLOCK"), (2, 10, "REVIEW"), (10, 1000, "PASS")],
)
def test_a_drop_needs_both_size_and_proof_to_block(bad, count, decision):
    assert gate([GOOD], replies(bad, count), replies(0, count))["decision"] == decision


def test_the_stated_detectable_drop_does_block():
    assert gate([GOOD], replies(0), replies(0))["comparison"]["detectable_drop"] == pytest.approx(6 / 60)
    assert gate([GOOD], replies(0, 4), replies(0, 4))["comparison"]["detectable_drop"] is None


def test_the_exact_test_is_the_sign_test_on_single_trials_and_its_approximation_is_close():
    worse, better = statistics.shuffled(1, 1, 0, 1), statistics.shuffled(0, 1, 1, 1)
    assert statistics.p_value([worse] * 5) == pytest.approx(1 / 32)
    assert statistics.p_value([worse] * 10 + [better] * 7) == pytest.approx(0.3145, abs=1e-4)
    assert statistics.p_value([worse] * 220 + [better] * 180) == pytest.approx(0.0255, abs=2e-4)


def test_errors_never_raise_the_pass_rate():
    candidate = [run | {"error": "timeout"} if n < 2 else run for n, run in enumerate(replies(0, 10))]
    record = gate([GOOD], candidate, replies(2, 10), "--out", "out")
    assert (record["decision"], record["candidate"]["pass_rate"], record["comparison"]["better"]) == ("REVIEW", 0.8, 0)
    assert all(
        "8 passed, 0 failed, 2 errored of 10" in Path("out", name).read_text() for name in ("summary.md", "junit.xml")
    )


def test_a_violation_blocks_even_if_the_baseline_does_the_same():
    (reason,) = gate([LIMIT], [recorded("c", OVER)], [recorded("c", OVER)])["reasons"]
    assert (reason["treatment"], reason["baseline_too"], reason["evidence"]) == ("block", True, "args.amount = 950")


def test_an_absent_must_pass_case_blocks_and_a_stray_violation_does_too():
    assert gate([GOOD], replies(0, 2), None, "--dataset", questions(3, must_pass=True))["decision"] == "BLOCK"
    assert (
        gate([GOOD, LIMIT], [*replies(0, 3), recorded("other", OVER)], None, "--dataset", questions(3))["decision"]
        == "BLOCK"
    )


def test_an_unreadable_line_never_passes_and_stops_nothing():
    Path("r.jsonl").write_text(f'{json.dumps(recorded("a"))}\n{{"case_id": "b", "mess\n{json.dumps(recorded("c"))}\n')
    record = gate([GOOD], "r.jsonl")
    assert (record["decision"], tally(record, "GOOD")) == ("REVIEW", {"pass": 2})
    assert "line 2" in record["reasons"][0]["message"]


def test_a_tool_that_the_contract_does_not_list_is_a_reason_to_review():
    record = gate([LIMIT, GOOD], [recorded("c", ("issue_refund", {"amount": 950}))], tools=["refund"])
    assert (record["decision"], record["never_applied"]) == ("REVIEW", ["LIMIT"])


def test_every_view_agrees_and_users_text_stays_text():
    hostile = "![x](http://a.invalid) @team <b>\x1b[2J"
    record = gate([LIMIT], [recorded(hostile, OVER), recorded("fine")], None, "--out", "out")
    summary = Path("out/summary.md").read_text()
    assert summary.startswith("## BLOCK") and not any(
        text in summary for text in ("![x](", "@team", "<b>", "http://", "\x1b")
    )
    assert len(ElementTree.parse("out/junit.xml").findall(".//failure")) == 2
    assert json.loads(Path("out/decision.json").read_text()) == record
    assert "\x1b" not in cli("gate", "--contract", "contract.yaml", "--candidate", "candidate.jsonl", code=1).stdout


def test_a_record_quotes_no_personal_data():
    clause = {"id": "X", "class": "C3", "each_call": {"require": "args.to == '' && args.note == ''"}}
    run = recorded(
        "c",
        ("notify", {"to": "ines@mailbox.test", "note": "for Ines Okafor"}),
        error="ValueError: Ines Okafor has no account",
    )
    assert "ines" not in json.dumps(gate([clause], [run])).lower()


def test_a_signoff_turns_the_same_change_green_and_no_other():
    record = gate([GOOD], replies(5), replies(0))
    cli("signoff", record["id"], "--reviewer", "Kim", "--reason", "Known and accepted")
    assert gate([GOOD], replies(5), replies(0))["signoff"]["reviewer"] == "Kim"
    assert gate([GOOD], replies(5)[::-1], replies(0))["signoff"] is None
    assert "Nobody can" in refused(
        "signoff", gate([GOOD], replies(9), replies(0))["id"], "--reviewer", "Kim", "--reason", "No"
    )


def test_a_recorded_gate_imports_nothing_heavy():
    write_jsonl("r.jsonl", replies(1))
    code = "import sys, gatewright; gatewright.gate(contract=sys.argv[1], candidate='r.jsonl', "
    code += "baseline='r.jsonl', out='out'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code, write_contract(GOOD, LIMIT)], capture_output=True, text=True, check=True
    )
    assert not {"prefect", "pandas", "pydantic", "openai", "azure"} & set(loaded.stdout.split())


def test_tables_come_as_data_frames():
    decision = gatewright.gate(contract=write_contract(GOOD), candidate=Path(write_jsonl("r.jsonl", replies(3))))
    assert decision.table("clauses")["candidate.fail"].tolist() == [3]


def simulate(change, gates, clause=GOOD):
    rng, cases = random.Random(7), questions(60)

    def agent(chances):
        salt = rng.random()

        async def answer(turn):
            return (
                "good"
                if random.Random(f"{salt} {turn.case_id} {turn.trial}").random() < chances[int(turn.case_id[1:])]
                else "bad"
            )

        return answer

    worlds = (rng.choices([0.98, 0.8, 0.4], [7, 2, 1], k=60) for _ in range(gates))
    return Counter(
        gatewright.gate(
            contract=write_contract(clause), dataset=cases, baseline=agent(world), candidate=agent(change(world))
        ).decision
        for world in worlds
    )


def test_noise_does_not_block_nor_send_a_review_clause_to_review():
    assert simulate(lambda chances: chances, 60)["PASS"] >= 56
    assert simulate(lambda chances: chances, 40, GOOD | {"class": "C2"})["PASS"] >= 35


def test_five_broken_cases_in_sixty_are_caught():
    def broken(chances):
        steady = [n for n, chance in enumerate(chances) if chance > 0.75][:5]
        return [0.03 if n in steady else chance for n, chance in enumerate(chances)]

    assert simulate(broken, 40)["BLOCK"] >= 33


@needs_data
def test_the_airline_contract_on_real_runs():
    record = decide(
        "--contract", ROOT / "contracts/airline.yaml", "--candidate", DATA / "tau-airline-gpt4o/gpt-4o-airline.json.gz"
    )
    assert record["decision"] == "BLOCK"
    assert record["candidate"]["pass_k"] == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=0.001)
    assert tally(record, "PAY-CERTIFICATE") == {"pass": 21, "fail": 3, "not_applicable": 176}
    assert not any(clause["candidate"]["unknown"] for clause in record["clauses"])
