"""Old trials expire, except those of a decision that is pinned."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from gatewright.store import keys
from kit import GOOD, configure, decide, gate, recorded, refused


@pytest.fixture
def days_later(monkeypatch):
    def move_clock(days):
        class Later(datetime):
            @classmethod
            def now(cls, zone=UTC):
                return datetime.now(zone) + timedelta(days)

        monkeypatch.setattr(keys, "datetime", Later)

    return move_clock


def any_gate(*baseline):
    return gate([GOOD], [recorded("c")], *baseline)["id"]


def has_trials(decision_id):
    return any(Path(".gatewright/trials", decision_id).glob("*"))


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


PINS = {
    "whole id": lambda pin: configure(agents={"old": f"decision:{pin}"}),
    "end of the id": lambda pin: configure(agents={"old": f"decision:{pin[-8:]}"}),
    "start of the id": lambda pin: configure(agents={"old": f"decision:{pin[:-3]}:baseline"}),
    "schedule": lambda pin: configure(
        schedules={"nightly": {"every": 60, "options": {"baseline": f"decision:{pin[-8:]}"}}}
    ),
    "work pool": lambda pin: write("infra/prefect.yaml", f'parameters: {{baseline: "decision:{pin}"}}'),
    "variable": lambda pin: Path("ci.yml").write_bytes(f"# Caf\xe9\nPIN: {pin}".encode("latin-1")),
    "workflow": lambda pin: write(".github/workflows/gate.yml", f"run: gatewright gate --baseline decision:{pin[-8:]}"),
}


@pytest.mark.parametrize("where", PINS)
def test_a_decision_that_a_project_file_names_keeps_its_trials(where, days_later):
    pinned, other = any_gate(), any_gate()
    PINS[where](pinned)
    days_later(100)
    any_gate()
    assert has_trials(pinned) and not has_trials(other)


def test_a_decision_that_is_pinned_elsewhere_keeps_its_trials_while_it_is_used(days_later):
    pinned = any_gate()
    days_later(80)
    any_gate(f"decision:{pinned[-8:]}")
    days_later(160)
    any_gate()
    assert decide("--contract", "contract.yaml", "--candidate", f"decision:{pinned}")["decision"] == "PASS"
    days_later(260)
    any_gate()
    assert "expired" in refused("gate", "--contract", "contract.yaml", "--candidate", f"decision:{pinned}")


def test_a_project_in_a_subfolder_is_pinned_by_its_repositorys_workflow(days_later, monkeypatch):
    Path(".git").mkdir()
    Path("agent").mkdir()
    monkeypatch.chdir("agent")
    pinned = any_gate()
    write("../.github/workflows/gate.yml", f"run: gatewright gate --baseline decision:{pinned[-8:]}")
    days_later(100)
    any_gate()
    assert has_trials(pinned)
