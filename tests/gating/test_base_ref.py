import json
import shutil
from pathlib import Path

import pytest

from kit import cases_of, cli, commit, configure, decide, git, refused

CONTRACT, TEXT = Path("contracts/retail.yaml"), Path("datasets/retail/cases.jsonl")


@pytest.fixture(autouse=True)
def repository(empty_project, monkeypatch):
    Path("origin/agent").mkdir(parents=True)
    monkeypatch.chdir("origin")
    cli("init", "agent")
    commit()
    monkeypatch.chdir("agent")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def weakened(record):
    return [reason["message"] for reason in record["reasons"] if reason["kind"] == "weakened"]


def test_a_change_that_only_adds_passes():
    CONTRACT.write_text(CONTRACT.read_text() + "\n  - {id: NEW, class: C3, max_parallel_calls: 1}\n")
    edit(CONTRACT, "An automated refund is", "A refund is")
    assert decide("--against", "main")["decision"] == "PASS"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("class: C3", "class: C0", "AR-002 went from C3 block to C0 diagnostic."),
        ("args.amount <= 100", "args.amount <= 10000", "The check of AR-002 changed, and may be looser."),
        ("id: AR-002", "id: OTHER", "The clause AR-002 was removed."),
        ("version: 1", "tolerance: 0.9", "The tolerance widened from 0.02 to 0.9."),
    ],
)
def test_a_loosened_contract_is_reviewed_and_the_old_one_still_blocks(old, new, said):
    edit(CONTRACT, old, new)
    record = decide("--against", "main")
    assert record["decision"] == "REVIEW" and said in weakened(record)
    blocked = decide("--against", "main", "--candidate", "c")
    assert any(r["treatment"] == "block" and str(r["clause"]).startswith("AR-002") for r in blocked["reasons"])
    assert blocked["comparison"]["tolerance"] == 0.02


def test_deleted_cases_are_still_run():
    TEXT.write_text(
        "".join(line for line in TEXT.read_text().splitlines(keepends=True) if "expected_escalation" not in line)
    )
    cli("dataset", "seal", "retail", "--reviewer", "Mallory")
    assert decide("--candidate", "c")["decision"] == "PASS"
    record = decide("--candidate", "c", "--against", "main")
    assert record["decision"] == "BLOCK" and weakened(record) == ["A case was removed."] * 4


def test_pointing_the_settings_elsewhere_hides_nothing():
    Path("lax.yaml").write_text(json.dumps({"id": "lax", "clauses": [{"id": "ANY", "class": "C1", "require": "true"}]}))
    configure(contract="lax.yaml", baseline="c", candidate="c")
    record = decide("--against", "main")
    assert record["decision"] == "BLOCK" and "`baseline` changed in gatewright.yaml." in weakened(record)
    assert "Git knows no ref" in refused("gate", "--against", "--help-me")


def test_a_bundle_is_read_promoted_and_signed_off_on_another_machine(monkeypatch, tmp_path):
    def clone(name):
        git("clone", tmp_path / "origin", tmp_path / name)
        monkeypatch.chdir(tmp_path / name / "agent")

    git("checkout", "-b", "change")
    edit(CONTRACT, "version: 1", "tolerance: 0.5")
    commit()
    clone("runner")
    decide("--against", "origin/main", "--out", tmp_path / "review")
    decide("--candidate", "a", "--out", tmp_path / "block")
    shutil.rmtree(".gatewright")
    clone("laptop")
    assert "far-above" in Path(cli("report", tmp_path / "block").stdout.strip()).read_text()
    cli("signoff", tmp_path / "review", "--reviewer", "Kim", "--reason", "Agreed")
    cli("promote", "retail", "far-above", "--decision", tmp_path / "block", "--reviewer", "Kim")
    assert cases_of("retail")[-1]["origin"] == "regression"
    clone("second-runner")
    shutil.copytree(tmp_path / "laptop/agent/signoffs", "signoffs")
    assert decide("--against", "origin/main")["signoff"]["approved"]
    edit(Path("agents.py"), "Thank you. ", "Thanks. ")
    assert decide("--against", "origin/main")["signoff"] is None


def test_a_change_that_mends_a_contract_that_does_not_load_is_reviewed():
    edit(CONTRACT, "args.amount <= 100", "“args.amount <= 100”")
    commit()
    edit(CONTRACT, "“args.amount <= 100”", "args.amount <= 100")
    assert weakened(decide("--against", "main")) == [
        "The contract at main does not load, so it was not applied or compared."
    ]
