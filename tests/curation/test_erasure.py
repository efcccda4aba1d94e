import shutil
from pathlib import Path

import pytest

from kit import GOOD, accept, cases_of, cli, gate, one, refused, write_jsonl
from spans import arrive, turn

FORGET = ("dataset", "forget", "support", "--reviewer", "Kim")
ADDRESS = "ines@mailbox.test"


def store_cases(query=f"My sofa is torn, mail {ADDRESS}"):
    rows = [{"id": "hers", "query": query}, {"id": "other", "query": "Where is my parcel?"}]
    accept("support", write_jsonl("q.jsonl", rows))


def every_file():
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("option", "value", "work_rows"),
    [
        ("--case", "hers", 3),  # Two queue entries and a trial.
        ("--trace", f"{1:032x}", 1),  # A candidate row.
        ("--person", ADDRESS, 4),
    ],
)
def test_a_dry_run_counts_what_the_real_run_removes_and_changes_no_file(option, value, work_rows):
    store_cases()
    Path("agent.py").write_text("def answer(turn): return f'good {turn.query}'")
    gate([GOOD], "python:agent.py:answer", None, "--dataset", "support")
    cli("report")
    cli("harvest", arrive(turn(0, f"Send the bill to {ADDRESS}"), turn(1, "Cancel my kettle")))
    before = every_file()

    dry_run = one(*FORGET, option, value, "--dry-run")
    assert every_file() == before
    assert dry_run["work_rows"] == work_rows

    assert one(*FORGET, option, value) == dry_run
    assert every_file() != before
    assert one(*FORGET, option, value, "--dry-run")["work_rows"] == 0


def test_a_dry_run_in_a_fresh_clone_makes_no_redaction_key():
    store_cases()
    shutil.rmtree(".gatewright")
    before = every_file()
    cli(*FORGET, "--person", ADDRESS, "--dry-run")
    assert every_file() == before


def test_a_person_is_found_by_their_stand_in_under_a_key_from_the_environment(monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_REDACTION_KEY", "shared")
    store_cases()
    assert one(*FORGET, "--person", ADDRESS)["cases"] == ["hers"]


@pytest.mark.parametrize(
    ("query", "person"),
    [
        (f"My sofa is torn.\n{ADDRESS}", ADDRESS),
        (f"My sofa is torn.\t{ADDRESS}", ADDRESS),
        ("My sofa is torn. Regards,\r\nInes\r\nOkafor", "Ines Okafor"),
    ],
)
def test_a_person_is_found_after_a_line_break_or_a_tab(query, person):
    store_cases(query)
    assert one(*FORGET, "--person", person)["cases"] == ["hers"]


@pytest.mark.parametrize("options", [("--person", "-"), ("--person", "?"), ("--person", ADDRESS, "--trace", "*")])
def test_a_value_that_would_match_every_case_is_refused(options):
    store_cases()
    assert "no letter or digit" in refused(*FORGET, *options)
    assert len(cases_of("support")) == 2


def test_a_name_that_is_also_a_field_matches_only_those_who_are_called_so():
    rows = [{"id": "hers", "query": "Is a Case in stock?"}, {"id": "other", "query": "Where is my parcel?"}]
    accept("people", write_jsonl("people.jsonl", rows))
    assert one("dataset", "forget", "people", "--person", "Case", "--reviewer", "Kim")["cases"] == ["hers"]
