"""The log of an interrupted gate is a cache: nothing in it stops a gate, or lets a stale trial count."""

import json
import time
from pathlib import Path

import pytest

from kit import GOOD, configure, gate, questions, refused, write_contract

PENDING = Path(".gatewright/pending")
AGENT = """
import pathlib

PROMPT = pathlib.Path("prompt.txt").read_text()

def answer(turn):
    with open("calls.txt", "a") as log:
        log.write(turn.case_id + "\\n")
    return PROMPT
"""
HOOKS = """
import os, time

def setup(case):
    time.sleep(0.25)  # Each trial then gets a part of its own, however slow the disk is.
    if case.id == "c3" and os.path.exists("stop"):
        os.remove("stop")
        raise RuntimeError
"""


@pytest.fixture
def parts():
    """Interrupt a gate after three of its four cases, and return the file that logs each, by case id."""
    for name, text in {"agent.py": AGENT, "hooks.py": HOOKS, "prompt.txt": "good", "stop": ""}.items():
        Path(name).write_text(text)
    configure(hooks={"setup": "hooks.py:setup"}, concurrency=1)
    options = "--contract", write_contract(GOOD), "--dataset", questions(4)
    assert "setup hook" in refused("gate", "--candidate", "python:agent.py:answer", *options)
    Path("calls.txt").write_text("")
    logged = {json.loads(path.read_text())["attempts"][0][0]["case_id"]: path for path in PENDING.glob("*/*")}
    assert sorted(logged) == ["c0", "c1", "c2"]
    return logged


def gate_again():
    """Return how many cases pass, and which were run."""
    record = gate([GOOD], "python:agent.py:answer", None, "--dataset", "cases.jsonl")
    return record["candidate"]["cases"]["passed"], Path("calls.txt").read_text().split()


def make_old(part):
    return part.rename(part.with_name(f"{int(time.time()) - 25 * 3600}-{part.name.partition('-')[2]}"))


def test_stray_files_are_ignored_and_left_alone(parts):
    names = ".DS_Store", "notes.txt", "1-notes.txt", "copy.json", "other/file"
    strays = [folder / name for folder in (PENDING, parts["c0"].parent) for name in names]
    for path in strays:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    assert gate_again() == (4, ["c3"])
    assert {path for path in PENDING.rglob("*") if path.is_file()} == set(strays)


def test_a_name_that_the_store_cannot_list_stops_nothing(parts):
    (PENDING / "Icon\r").write_text("")  # macOS keeps a folder's icon under this name.
    assert gate_again() == (4, ["c3"])


@pytest.mark.parametrize("content", [b"", b'{"files": {}, "att', b"\xff\x00", b"[]", b'{"files":{},"attempts":[[]]}'])
def test_a_damaged_part_costs_only_its_own_trials(parts, content):
    parts["c1"].write_bytes(content)
    assert gate_again() == (4, ["c1", "c3"])
    assert not list(PENDING.glob("*/*"))


@pytest.mark.parametrize("lose", [lambda part: part.write_text("{"), Path.unlink, make_old])
def test_no_trial_is_used_again_without_the_part_that_lists_its_files(parts, lose):
    lose(parts["c0"])
    Path("prompt.txt").write_text("bad")
    assert gate_again() == (0, ["c0", "c1", "c2", "c3"])
