"""Each flow is killed, starved of disk, and run twice at once. FAULT_KILLS sets how often each is killed."""

import os
import random
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from gatewright.decisions.archive import Archive
from gatewright.project import Project
from kit import (
    GOOD,
    LIMIT,
    OVER,
    PROGRAM,
    accept,
    cases_of,
    cli,
    configure,
    json_lines,
    one,
    start,
    write_contract,
    write_jsonl,
)
from spans import arrive, turn

KILLS = int(os.environ.get("FAULT_KILLS", "3"))
FLOWS = {
    "harvest": ("harvest",),
    "curate": ("curate", "support", "more.jsonl"),
    "promote": ("promote", "support", "--all", "--reviewer", "qa"),
    "gate": ("gate", "--out", "out"),
    "watch": ("watch",),
}
# A random moment would nearly always fall in the imports. This one falls on, or just after, a random write.
SABOTEUR = """
import os, random, signal, sys, threading
from gatewright.cli import main
from gatewright.store import Store

left = int(sys.argv.pop(1))

def counted(write):
    def wrapper(*args):
        global left
        if (left := left - 1) == 0:
            threading.Timer(random.uniform(0, 0.001), os.kill, [os.getpid(), signal.SIGKILL]).start()
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return write(*args)
    return wrapper

Store.create, Store.replace, Store.delete = map(counted, (Store.create, Store.replace, Store.delete))
main()
"""
WRITES = {"harvest": 2, "curate": 2, "promote": 5, "gate": 24, "watch": 7}


@pytest.fixture
def reset(tmp_path, monkeypatch):
    """A project with work waiting for every flow, and a function that puts it back."""
    Path("original").mkdir()
    monkeypatch.chdir("original")
    Path("agent.py").write_text("def answer(turn): return [{'role': 'assistant', 'content': 'good'}]")
    configure(
        contract=write_contract(LIMIT, GOOD),
        dataset="support",
        candidate="python:agent.py:answer",
        traces={"paths": ["live.jsonl"]},
    )
    accept("support", write_jsonl("q.jsonl", [{"query": f"Question {n}"} for n in range(10)]))
    cli("curate", "support", write_jsonl("q.jsonl", [{"query": f"Question {n}"} for n in range(10, 15)]))
    cli("harvest", arrive(turn(99, "Where is my parcel?"), path="first.jsonl"))
    write_jsonl("more.jsonl", [{"query": f"Question {n}"} for n in range(15, 20)])
    arrive(*(turn(n, f"Refund order {n}", *[OVER] * (n < 2)) for n in range(30)))

    def restore():
        os.chdir(tmp_path)
        shutil.rmtree("copy", ignore_errors=True)
        os.chdir(shutil.copytree("original", "copy"))

    restore()
    return restore


def completes_with_nothing_lost(flow):
    assert one("dataset", "verify", "support")["ok"]
    done = cli(*FLOWS[flow], code=None)
    assert done.exit_code in (0, 1) or "nothing to promote" in done.stderr, done.stderr
    archive = Archive(Project().work)
    assert all(len(archive.trials(decision.shards)) == 10 for decision in archive.all())
    cli("curate", "support")
    known = [case["query"] for case in (*cases_of("support"), *json_lines("queue", "support"))]
    assert len(known) == len(set(known)) == 16 + {"harvest": 30, "curate": 5, "watch": 2}.get(flow, 0)
    if flow == "watch":
        assert sorted(pd.read_parquet(".gatewright/watch/test/scores").trace_id) == [f"{n + 1:032x}" for n in range(30)]


@pytest.mark.parametrize("flow", FLOWS)
def test_killed(flow, reset):
    rng, killed = random.Random(flow), 0
    for _ in range(KILLS):
        reset()
        moment = str(rng.randrange(WRITES[flow]))
        killed += (
            subprocess.run([sys.executable, "-c", SABOTEUR, moment, *FLOWS[flow]], capture_output=True).returncode == -9
        )
        completes_with_nothing_lost(flow)
    assert killed == KILLS


@pytest.mark.parametrize("flow", FLOWS)
def test_with_no_room_on_the_disk(flow, reset):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = subprocess.run([PROGRAM, *FLOWS[flow]], capture_output=True, text=True, preexec_fn=no_room)
    assert done.returncode == 2 and "Could not write" in done.stderr and "Traceback" not in done.stderr
    completes_with_nothing_lost(flow)


@pytest.mark.parametrize("flow", FLOWS)
def test_twice_at_once(flow, reset):
    for process in [start(*FLOWS[flow]) for _ in range(2)]:
        errors = process.communicate()[1]
        assert process.returncode in (0, 1) or "nothing to promote" in errors, errors
    completes_with_nothing_lost(flow)
