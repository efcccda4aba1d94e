"""Every feature at a usual size and at ten times that, through each interface. Name groups to run only those."""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import gatewright
import inputs
from gatewright.project import Project
from gatewright.web.app import make_app
from harness import GATEWRIGHT, QUIET, chosen, row, timed

AGENT = "def answer(turn): return 'good'"
GOOD = {"id": "GOOD", "class": "C1", "reply": {"contains": "good"}}


def loop(scale):
    """Each step's label and command, in the order in which a user comes to them."""
    for folder in (".gatewright", "datasets"):
        shutil.rmtree(folder, ignore_errors=True)
    Path("agent.py").write_text(AGENT)
    inputs.write_lines("good.yaml", [{"id": "good", "clauses": [GOOD]}])
    questions = inputs.write_lines("q.jsonl", ({"query": text} for text in inputs.bank_questions()[: 1000 * scale]))
    traces, contract = inputs.small_traces(5000 * scale), inputs.contract(inputs.LIMIT, inputs.ORDER)
    runs, live = inputs.recorded_runs(2000 * scale), "python:agent.py:answer"
    yield "curate 1,000 questions", ("curate", "bank", questions)
    yield "export the queue as xlsx", ("queue", "bank", "--export", "queue.xlsx")
    yield "import it again", ("queue", "bank", "--import", "queue.xlsx", "--reviewer", "qa")
    yield "promote them", ("promote", "bank", "--all", "--reviewer", "qa")
    yield "dataset verify", ("dataset", "verify", "bank")
    yield "dataset coverage", ("dataset", "coverage", "bank")
    yield (
        "gate two Python agents on them",
        ("gate", "--contract", "good.yaml", "--dataset", "bank", "--candidate", live, "--baseline", live),
    )
    yield "report of that", ("report",)
    yield (
        "gate 2,000 recorded runs against as many",
        ("gate", "--contract", contract, "--candidate", runs, "--baseline", runs),
    )
    yield "report of those", ("report",)
    yield "contract check on them", ("contract", "check", runs, "--contract", contract)
    yield "harvest 5,000 traces", ("harvest", traces, "--contract", contract)
    yield "watch them", ("watch", traces, "--contract", contract)
    yield "watch again, with nothing new", ("watch", traces, "--contract", contract)
    yield "report --trend", ("report", "--trend", "--days", 9999)


def commands():
    small, large = ({label: timed(GATEWRIGHT, *command, runs=1) for label, command in loop(scale)} for scale in (1, 10))
    row("Command", "Usual size", "Ten times that")
    for label in small:
        row(label, *(f"{timing.seconds:.1f} s, {timing.megabytes:.0f} MB" for timing in (small[label], large[label])))


def flows():
    """The four flows as a command, as a call in a warm process, and through a running Prefect server."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    steps = {command[0]: command for _, command in reversed(list(loop(1)))}
    steps["gate"] = ("gate", "--contract", "contract.yaml", "--candidate", "runs.jsonl")
    calls = {
        "harvest": lambda: gatewright.harvest("traces.jsonl", contract="contract.yaml"),
        "curate": lambda: gatewright.curate("bank", "q.jsonl"),
        "gate": lambda: gatewright.gate(contract="contract.yaml", candidate="runs.jsonl"),
        "watch": lambda: gatewright.watch("traces.jsonl", contract="contract.yaml"),
    }
    Path("server").mkdir()
    with subprocess.Popen(
        [GATEWRIGHT, "serve", "--port", str(port)], cwd="server", stdout=subprocess.PIPE, env=os.environ | QUIET
    ) as server:
        try:
            server.stdout.readline()
            time.sleep(10)
            row("Flow", "Command", "Python API", "Through Prefect")
            for name, call in calls.items():
                urls = ({}, {"PREFECT_API_URL": f"http://127.0.0.1:{port}/api"})
                plain, tracked = (timed(GATEWRIGHT, *steps[name], before=afresh, **url).seconds for url in urls)
                row(
                    name,
                    *(
                        f"{seconds:.1f} s"
                        for seconds in (plain, sorted(seconds_of(call, afresh) for _ in range(3))[1], tracked)
                    ),
                )
        finally:
            server.terminate()


def page():
    def at(scale):
        steps = loop(scale)
        timed(GATEWRIGHT, *next(steps)[1], runs=1)
        waiting = [
            json.loads(line)["id"]
            for line in timed(GATEWRIGHT, "queue", "bank", "--json", runs=1).output.split("\n")
            if line
        ]
        gatewright.promote("bank", waiting[::2], reviewer="qa")
        client = make_app(Project(), "bank", "qa").test_client()
        requests = {
            "queue": {},
            "open": {"case_id": waiting[1]},
            "save": {"case_id": waiting[1], "revision": 1, "state": "accepted"},
        }
        requests |= {"change": {}, "publish": {"note": ""}}
        client.post("/api/open", json=requests["open"])
        return {
            name: seconds_of(lambda n=name, b=body: client.post(f"/api/{n}", json=b)) for name, body in requests.items()
        }

    small, large = at(1), at(10)
    row("Review page", "1,000 cases", "10,000")
    for name in small:
        row(name, f"{1000 * small[name]:.0f} ms", f"{1000 * large[name]:.0f} ms")


def afresh():
    shutil.rmtree(".gatewright", ignore_errors=True)


def seconds_of(call, before=lambda: None):
    before()
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


if __name__ == "__main__":
    for benchmark in chosen({f.__name__: f for f in (commands, flows, page)}):
        benchmark()
        print()
