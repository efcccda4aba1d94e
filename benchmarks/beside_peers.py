"""Gatewright beside its peers, as whole processes. Name benchmarks to run only those."""

import json
import shutil
import subprocess
import sys

import inputs
import recall
from harness import GATEWRIGHT, HERE, PEERS, chosen, peer, row, timed

READ = """
import sys
from gatewright.traces.workers import map_shards
from gatewright.traces import read_runs
print(sum(1 for _ in read_runs([sys.argv[1]], print, map_shards)))
"""
DEDUPLICATE = """
import pathlib, sys
from gatewright.datasets import read_cases
from gatewright.datasets.duplicates import originals
print([n for n, first in enumerate(originals(read_cases(pathlib.Path(sys.argv[1])))) if first is not None])
"""


def compare(work, ours, name, theirs, note):
    times = (f"{timing.seconds:.2f} s ({timing.cpu:.2f} CPU, {timing.megabytes:.0f} MB)" for timing in (ours, theirs))
    row(work, next(times), name, next(times), f"{theirs.seconds / ours.seconds:.1f}×", note)


def afresh():
    shutil.rmtree(".gatewright", ignore_errors=True)


def gate(*args, runs=5):
    ours = timed(GATEWRIGHT, "gate", *args, "--out", "out", "--json", runs=runs, before=afresh)
    return ours, json.loads(ours.output)["candidate"]["cases"]["passed"]


def recorded():
    for count in (50, 10_000):
        runs = inputs.recorded_runs(count)
        ours, passed = gate("--contract", inputs.contract(inputs.LIMIT, inputs.ORDER), "--candidate", runs)
        theirs = timed(peer("pydantic-evals"), HERE / "peers/evals_recorded.py", runs, runs=5)
        compare(
            f"Gate {count:,} recorded runs", ours, "pydantic-evals", theirs, f"{passed} and {int(theirs.output)} pass"
        )


def live():
    with subprocess.Popen([sys.executable, HERE / "model_server.py"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
            inputs.write_lines(
                "gatewright.yaml", [{"candidate": "m", "agents": {"m": {"model": {"model": "m", "url": url}}}}]
            )
            contract = inputs.contract({"id": "GOOD", "class": "C1", "reply": {"contains": "good"}})
            for count, at_once in ((500, 50), (5000, 500)):
                cases = inputs.write_lines("cases.jsonl", ({"query": f"Question {n}"} for n in range(count)))
                ours, passed = gate("--contract", contract, "--dataset", cases, "--concurrency", at_once, runs=3)
                theirs = timed(peer("pydantic-evals"), HERE / "peers/evals_live.py", cases, url, at_once)
                note = f"ideal 2.0 s; {passed} and {int(theirs.output)} pass"
                compare(f"{count:,} live cases, {at_once} at once", ours, "pydantic-evals", theirs, note)
        finally:
            server.kill()


def traces():
    path = inputs.real_traces(100)
    ours, theirs = (
        timed(sys.executable, "-c", READ, path),
        timed(peer("agentevals-cli"), HERE / "peers/agentevals_turns.py", path),
    )
    compare(
        "100 MB of OTLP/JSON to runs",
        ours,
        "agentevals-cli",
        theirs,
        f"{int(ours.output)} and {int(theirs.output)} runs",
    )


def redaction():
    model = PEERS / "spacy-model"
    if not model.exists():  # Its makers do not publish it as a Python package.
        subprocess.run(
            [
                "micromamba",
                "create",
                "-qy",
                "-p",
                model,
                "-c",
                "conda-forge",
                "--no-deps",
                "spacy-model-en_core_web_lg",
            ],
            check=True,
        )

    def presidio(texts, runs):
        return timed(
            peer("presidio-analyzer"),
            HERE / "peers/presidio_batch.py",
            inputs.write_lines("texts.jsonl", texts),
            runs=runs,
            PYTHONPATH=str(model),
        )

    samples = recall.held_out_samples()
    texts = [sample["full_text"] for sample in samples]
    ours = timed(
        GATEWRIGHT, "redact", inputs.write_lines("rows.jsonl", ({"query": text} for text in texts)), runs=1
    ).output
    outputs = (
        [json.loads(line)["query"] for line in ours.split("\n") if line],
        map(json.loads, presidio(texts, 1).output.splitlines()),
    )
    note = " against ".join(recall.scores(samples, list(output)) for output in outputs)
    runs = [run["traj"][1:] for run in recall.load("tau-airline-gpt4o/gpt-4o-airline.json.gz") if run["trial"] == 1]
    ours = timed(GATEWRIGHT, "redact", inputs.write_lines("rows.jsonl", ({"messages": run} for run in runs)))
    texts = [
        m.get("content") or m["tool_calls"][0]["function"]["arguments"]
        for run in runs
        for m in run
        if m.get("content") or m.get("tool_calls")
    ]
    compare("Redact 50 real transcripts", ours, "Presidio, batch", presidio(texts, 3), note)


def duplicates():
    path = inputs.planted_questions(100_000)
    ours, theirs = (
        timed(sys.executable, "-c", DEDUPLICATE, path),
        timed(peer("datasketch"), HERE / "peers/datasketch_lsh.py", path),
    )
    dropped = (json.loads(timing.output) for timing in (ours, theirs))
    note = " against ".join(
        f"{sum(n >= 80_000 for n in rows) / 20_000:.1%} of copies, {sum(n < 80_000 for n in rows)} originals"
        for rows in dropped
    )
    compare("Deduplicate 100,000 questions", ours, "datasketch", theirs, note)


def start_up():
    row("`gatewright --help`", f"{timed(GATEWRIGHT, '--help', runs=9).seconds:.2f} s", "", "", "", "")


if __name__ == "__main__":
    row("Work", "Gatewright", "Peer", "Its time", "Ratio", "Results")
    for benchmark in chosen({f.__name__: f for f in (recorded, live, traces, redaction, duplicates, start_up)}):
        benchmark()
