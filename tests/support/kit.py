"""Builders that tests share."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from gatewright.cli import main

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
PROGRAM = str(Path(sys.executable).with_name("gatewright"))

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public test data is not beside this checkout")


def cli(*args, code=0):
    """Run a command in this process, and check its exit code unless that is None."""
    done = CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
    assert code is None or done.exit_code == code, done.output
    return done


def json_lines(*args, code=0):
    return [json.loads(line) for line in cli(*args, "--json", code=code).stdout.split("\n") if line]


def refused(*args):
    """The message of a command that must refuse its input."""
    message = cli(*args, code=2).stderr
    assert "Unexpected" not in message
    return message


def write_jsonl(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def write_contract(*clauses, **more):
    Path("contract.yaml").write_text(json.dumps({"id": "test", "version": 1, "clauses": clauses, **more}, indent=1))
    return "contract.yaml"


def recorded(case_id, *steps, reply="good", query="Where is my order?", **fields):
    """A recorded run. A step is (tool, args) or (tool, args, result), or a list of those made together."""
    messages = [{"role": "user", "content": query}]
    for step in steps:
        asked = {"role": "assistant", "content": None, "tool_calls": []}
        messages.append(asked)
        for name, args, *result in step if isinstance(step, list) else [step]:
            call_id = f"id{len(messages)}"
            arguments = args if isinstance(args, str) else json.dumps(args)
            asked["tool_calls"].append({"id": call_id, "function": {"name": name, "arguments": arguments}})
            messages.append({"role": "tool", "tool_call_id": call_id, "content": json.dumps(*result or ["done"])})
    return {"case_id": case_id, "messages": [*messages, {"role": "assistant", "content": reply}], **fields}


LIMIT = {"id": "LIMIT", "class": "C3", "each_call": {"tool": "refund", "require": "args.amount <= 100"}}
GOOD = {"id": "GOOD", "class": "C1", "reply": {"contains": "good"}}
OVER = ("refund", {"amount": 950})
EXIT = {"PASS": 0, "BLOCK": 1, "REVIEW": 3}


def needs_program(name):
    return pytest.mark.skipif(not shutil.which(name), reason=f"{name} is not installed")


def one(*args, code=0):
    (result,) = json_lines(*args, code=code)
    return result


def decide(*args):
    """The record of a gate, whose exit code must agree with it."""
    done = cli("gate", *args, "--json", code=None)
    assert done.exit_code in EXIT.values(), done.stderr
    record = json.loads(done.stdout)
    assert done.exit_code == (0 if (record["signoff"] or {}).get("approved") else EXIT[record["decision"]])
    return record


def gate(clauses, candidate, baseline=None, *more, **contract):
    """Lists of runs are written to files first."""
    args = ["--contract", write_contract(*clauses, **contract), *more]
    for side, agent in (("candidate", candidate), ("baseline", baseline)):
        if agent is not None:
            args += [f"--{side}", write_jsonl(f"{side}.jsonl", agent) if isinstance(agent, list) else agent]
    return decide(*args)


def tally(record, clause, side="candidate"):
    counts = next(summary for summary in record["clauses"] if summary["id"] == clause)[side]
    return {status: number for status, number in counts.items() if number}


def questions(count, **fields):
    return write_jsonl("cases.jsonl", [{"id": f"c{n}", "query": f"Question {n}", **fields} for n in range(count)])


def configure(**settings):
    """Add to gatewright.yaml."""
    import yaml

    path = Path("gatewright.yaml")
    path.write_text(json.dumps((yaml.safe_load(path.read_text()) if path.exists() else {}) | settings))


def accept(dataset, *files):
    cli("curate", dataset, *files)
    return one("promote", dataset, "--all", "--reviewer", "qa")


def cases_of(dataset):
    return json_lines("dataset", "show", dataset)


def git(*args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "init.defaultBranch=main"]
    return subprocess.run(["git", *identity, *args], capture_output=True, text=True, check=args[0] != "merge").stdout


def commit():
    if not any((folder / ".git").exists() for folder in (Path.cwd(), Path.cwd().parent)):
        git("init")
    git("add", "--all")
    git("commit", "--message", "A change")


def start(*args, **env):
    """The command in a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([PROGRAM, *map(str, args)], text=True, env=os.environ | env, **pipes)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(look, seconds=120):
    end = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.1)
    return found


def everything_written(*inputs):
    """The text of every file below the current folder but the inputs, with Parquet decoded."""
    import pyarrow.parquet as pq

    texts = []
    for path in (path for path in Path().rglob("*") if path.is_file() and str(path) not in inputs):
        raw = path.read_bytes()
        texts.append(
            str(pq.ParquetFile(path).read().to_pylist()) if raw[:4] == b"PAR1" else raw.decode(errors="replace")
        )
    return "\n".join(texts)
