"""tests/format_1 is a project as format 1 stored it. Never make it again: every later version must open it."""

import json
import shutil
from pathlib import Path

import pytest

from kit import ROOT, cases_of, cli, decide, json_lines, one, refused
from spans import arrive, turn


@pytest.fixture(autouse=True)
def stored(empty_project):
    shutil.copytree(ROOT / "tests/format_1", ".", dirs_exist_ok=True)
    Path("work").rename(".gatewright")


def test_its_dataset_queue_and_candidate_rows():
    assert one("dataset", "verify", "support")["ok"] and [len(cases_of(f"support@{n}")) for n in (1, 2)] == [1, 2]
    assert cases_of("support")[0]["fixtures"] == [{"result": {"status": "ok"}, "tool": "refund"}]
    assert one("curate", "support")["queued"] == 1
    assert [row["origin"] for row in json_lines("queue", "support")] == ["expert", "trace"]
    assert one("promote", "support", "--all", "--reviewer", "qa")["version"] == 3


def test_its_decision_trials_and_signoff():
    (path,) = Path(".gatewright/decisions").iterdir()
    record = json.loads(path.read_text())
    assert "Refund 40" in Path(cli("report").stdout.strip()).read_text()
    again = decide("--candidate", f"decision:{record['id']}")
    assert again["clauses"] == record["clauses"] and again["reasons"] == record["reasons"]
    assert decide("--candidate", "python:agent.py:answer")["signoff"]["reviewer"] == "Kim"


def test_its_watch_state():
    assert (found := one("watch"))["scored"] == found["incomplete"] == 1
    arrive(turn(0), turn(5))
    assert one("watch")["scored"] == 1 and cli("report", "--trend", "--days", 99999)


def test_a_later_format_is_refused_and_left_alone():
    (path,) = Path(".gatewright/decisions").iterdir()
    path.write_text(path.read_text().replace('"format": 1', '"format": 2', 1))
    assert "Upgrade" in refused("report")
