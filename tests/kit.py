"""Builders that tests share."""

import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from gatewright.cli import main

ROOT = Path(__file__).resolve().parent.parent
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
