"""What each flow tells a real Prefect server, on loopback, and what it keeps from it."""

import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from gatewright.orchestration.configuration import TELEMETRY_OFF
from kit import (
    GOOD,
    LIMIT,
    OVER,
    PROGRAM,
    configure,
    eventually,
    free_port,
    questions,
    recorded,
    write_contract,
    write_jsonl,
)
from spans import arrive, turn
from standin import Logs, Server

PERSON = "Okafor"


class Prefect:
    def __init__(self, home, port):
        self.home, self.url = home, f"http://127.0.0.1:{port}/api"
        self.variables = {"PREFECT_HOME": str(home), "PREFECT_API_URL": self.url, **TELEMETRY_OFF}

    def find(self, kind, **filters):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/{kind}/filter", json.dumps(filters).encode(), headers)
        try:
            with urllib.request.urlopen(request, timeout=20) as response:
                return json.load(response)
        except OSError:
            return None

    def run(self, *command, **variables):
        environment = {
            name: value for name, value in (os.environ | self.variables | variables).items() if value is not None
        }
        return subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, timeout=120)

    def flow_run(self, *args, code=0):
        """Run a command, and return its flow run with its artifact's text and its log."""
        done = self.run(PROGRAM, *args)
        assert done.returncode == code, done.stderr
        run = self.latest()
        (artifact,) = self.find("artifacts", flow_runs={"id": {"any_": [run["id"]]}})
        log = self.find("logs", logs={"flow_run_id": {"any_": [run["id"]]}})
        text = "\n".join(f"{line['level']} {line['message']}" for line in log)
        return run | {
            "artifact": artifact["data"],
            "log": text,
            "message": run["state"]["message"],
            "stderr": done.stderr,
        }

    def latest(self):
        return self.find("flow_runs", sort="START_TIME_DESC", limit=1)[0]

    def tasks(self, run):
        return {task["name"]: task for task in self.find("task_runs", flow_runs={"id": {"any_": [run["id"]]}})}

    def has_stored(self, text):
        files = [path for path in self.home.rglob("*") if path.is_file()]
        assert any(path.suffix == ".db" for path in files)
        return any(text.lower().encode() in path.read_bytes().lower() for path in files)


@pytest.fixture(scope="module")
def prefect(tmp_path_factory):
    port = free_port()
    server = Prefect(tmp_path_factory.mktemp("prefect"), port)
    command = f"-m prefect --no-prompt server start --host 127.0.0.1 --port {port} --no-ui".split()
    process = subprocess.Popen([sys.executable, *command], env=os.environ | server.variables, stdout=subprocess.DEVNULL)
    try:
        eventually(lambda: server.find("flow_runs") is not None, 200)
        yield server
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture(autouse=True)
def shop(empty_project):
    configure(name="shop", contract=write_contract(LIMIT, GOOD))
    write_jsonl("new.jsonl", [recorded("c", OVER, query=f"I am Ines {PERSON}.")])
    write_jsonl("old.jsonl", [recorded("c")])


def test_a_gate_has_a_name_tags_a_log_and_an_ending(prefect):
    run = prefect.flow_run("gate", "--candidate", "new.jsonl", "--baseline", "old.jsonl", code=1)
    assert run["name"] == "gate shop: new.jsonl against old.jsonl"
    assert run["tags"] == ["contract:test", "gatewright", "project:shop"]
    assert (run["state_type"], run["state_name"]) == ("COMPLETED", "Blocked")
    assert run["message"] == "Candidate new.jsonl must not ship. LIMIT (C3)"
    assert run["artifact"].startswith("## BLOCK") and "with 1 case and 2 clauses" in run["log"]
    eventually(lambda: "Score the baseline's recorded runs" in prefect.tasks(run))


def test_harvest_and_curate_say_what_they_did(prefect):
    arrive(turn(0, f"I am Ines {PERSON}. Refund the sofa.", OVER))
    with Path("live.jsonl").open("a") as file:
        file.write(json.dumps({PERSON: "called twice"}) + "\n")
    harvest = prefect.flow_run("harvest", "live.jsonl")
    assert (harvest["name"], harvest["state_name"], harvest["message"]) == (
        "harvest shop",
        "Harvested",
        "Read 1 run, and kept 1.",
    )
    assert "30 live.jsonl, line 2: This is not a run" in harvest["log"] and "| kept | 1 |" in harvest["artifact"]
    assert PERSON in harvest["stderr"]
    curate = prefect.flow_run("curate", "support")
    assert (curate["name"], curate["state_name"]) == ("curate shop: support", "Queued") and "dataset:support" in curate[
        "tags"
    ]
    assert prefect.flow_run("curate", "support")["state_name"] == "NothingNew"
    assert not prefect.has_stored(PERSON)


def test_watch_ends_by_what_it_found_and_fails_if_nobody_was_told(prefect):
    arrive(turn(0))
    assert prefect.flow_run("watch", "live.jsonl")["state_name"] == "Scored"
    arrive(turn(1, "Refund it", OVER))
    configure(watch={"webhook": f"http://127.0.0.1:{free_port()}/hook", "candidates": 0})
    unheard = prefect.flow_run("watch", "live.jsonl", code=1)
    assert unheard["state_type"] == "FAILED" and "1 violation" in unheard["message"]
    assert "Alerts could not be sent" in unheard["message"] and "| LIMIT | 0 | 1 | 0 |" in unheard["artifact"]

    logs = Logs()
    with Server(logs.routes) as server:
        configure(watch={"webhook": f"{server.url}/hook/x", "candidates": 0})
        server.fail(500)
        arrive(turn(2, "Refund that too", OVER))
        run = prefect.flow_run("watch", "live.jsonl", code=1)
    assert run["state_name"] == "Violations" and len(logs.alerts) == 1
    eventually(lambda: prefect.tasks(run).get("Send the alerts", {}).get("run_count") == 2)


def test_gatewrights_own_message_reaches_prefect_and_wrong_input_is_not_retried(prefect):
    run = prefect.flow_run("gate", "--contract", "absent.yaml", code=2)
    assert (run["name"], run["state_type"]) == ("gate shop", "FAILED")
    assert run["message"] == "absent.yaml: No such file or directory. Check the path."
    assert run["message"] in run["artifact"] and f"40 {run['message']}" in run["log"]
    run = prefect.flow_run("curate", "support", "absent.csv", code=2)
    assert eventually(
        lambda: [task["run_count"] for task in prefect.tasks(run).values() if task["state_type"] == "FAILED"]
    ) == [1]


@pytest.mark.parametrize(
    ("source", "settings", "shown"),
    [
        (f"raise ValueError('{PERSON}')", {}, "agent.py, line 1: Importing it raised ValueError: [text withheld]"),
        (
            f"def answer(turn): raise KeyError('{PERSON}')",
            {"hooks": {"setup": "agent.py:answer"}},
            "The setup hook raised KeyError: [text withheld]",
        ),
        (
            "import gatewright\ndef answer(turn):\n raise gatewright.SetupError(\n  turn.context)",
            {},
            "Unexpected SetupError.",
        ),
    ],
    ids=["import", "hook", "borrowed type"],
)
def test_a_users_exception_is_shown_to_the_caller_and_kept_from_prefect(prefect, source, settings, shown):
    Path("agent.py").write_text(source)
    configure(candidate="python:agent.py:answer", dataset=questions(1, context=PERSON), **settings)
    run = prefect.flow_run("gate", code=2)
    assert shown in run["message"] and PERSON in run["stderr"] and not prefect.has_stored(PERSON)


def test_a_key_in_an_agents_url_is_kept_from_prefect(prefect):
    url = f"http://127.0.0.1:{free_port()}/chat?key={PERSON}"
    run = prefect.flow_run("gate", "--candidate", url, "--dataset", questions(1), code=2)
    assert "Could not connect" in run["message"] and not prefect.has_stored(PERSON)


def test_a_gates_artifact_holds_no_error_value_or_id_of_a_run(prefect):
    odd = recorded(PERSON.lower(), ("refund", {"amount": PERSON.lower()}), (PERSON, {}), intent=PERSON)
    write_jsonl("new.jsonl", [odd, recorded("c", error=PERSON)])
    write_contract(LIMIT, GOOD, tools=["refund"])
    run = prefect.flow_run("gate", "--candidate", "new.jsonl", code=1)
    assert "Case 1: Its status is unknown." in run["artifact"] and not prefect.has_stored(PERSON)


def test_an_error_is_withheld_from_a_calling_flow_too(prefect):
    Path("agent.py").write_text(f"raise ValueError('{PERSON}')")
    code = (
        "import prefect, gatewright\nprefect.flow(lambda: gatewright.gate(candidate='python:agent.py:f'), name='a')()"
    )
    assert "UserCodeError" in prefect.run(sys.executable, "-c", code).stderr and not prefect.has_stored(PERSON)


def test_prefects_own_ways_of_calling_a_flow(prefect):
    code = """
import gatewright
from gatewright.flows.gate import gate
print(gate.fn(candidate="old.jsonl").decision)
for call in (lambda: gate(repeats="many"), lambda: gate.with_options(flow_run_name="mine")(contract="absent.yaml")):
    try:
        call()
    except gatewright.InputError:
        print("refused")
"""
    done = prefect.run(sys.executable, "-c", code)
    assert done.stdout.split() == ["PASS", "refused", "refused"], done.stderr
    assert prefect.find("flow_runs", flow_runs={"name": {"any_": ["mine"]}})


def test_the_text_of_a_bad_case_file_is_kept_from_prefect(prefect):
    Path("cases.csv").write_text(f"I am Ines {PERSON},refund\nHello,post\n")
    run = prefect.flow_run("curate", "support", "cases.csv", code=2)
    assert "cases.csv, line 2" in run["message"] and PERSON in run["stderr"] and not prefect.has_stored(PERSON)


CALLER = """
{first}
from gatewright.flows.gate import gate
import gatewright
print(type(gate(candidate="old.jsonl")) is gatewright.Decision)
try:
    gate(candidate="absent.jsonl")
except gatewright.InputError:
    print("refused")
"""


@pytest.mark.parametrize("first", ["", "import prefect"])
@pytest.mark.parametrize("has_server", [True, False])
def test_a_flow_gives_its_own_result_and_error_whatever_was_imported_first(prefect, first, has_server):
    before = len(prefect.find("flow_runs"))
    done = prefect.run(
        sys.executable, "-c", CALLER.format(first=first), PREFECT_API_URL=prefect.url if has_server else None
    )
    assert done.stdout.split() == ["True", "refused"], done.stderr
    assert len(prefect.find("flow_runs")) == before + (2 if has_server else 0)


def test_a_gate_of_functions_is_a_subflow_of_the_users_own_flow(prefect):
    code = f"""
import prefect, gatewright
@prefect.flow
def release():
    return gatewright.gate(candidate=lambda turn: "bad", dataset="{questions(3, must_pass=True)}").decision
print(release())
"""
    assert prefect.run(sys.executable, "-c", code).stdout.split()[-1] == "BLOCK"
    assert prefect.latest()["parent_task_run_id"] and prefect.latest()["state_name"] == "Blocked"


def test_the_active_profile_counts_as_a_configured_server(prefect):
    unset = {"PREFECT_API_URL": None, "PREFECT_PROFILES_PATH": str(Path("profiles.toml").absolute())}
    for command in ("profile create team", f"--profile team config set PREFECT_API_URL={prefect.url}"):
        prefect.run(sys.executable, "-m", "prefect", "--no-prompt", *command.split(), **unset).check_returncode()

    def runs_added(**variables):
        before = len(prefect.find("flow_runs"))
        prefect.run(PROGRAM, "gate", "--candidate", "old.jsonl", **unset | variables).check_returncode()
        return len(prefect.find("flow_runs")) - before

    assert (runs_added(), runs_added(PREFECT_PROFILE="team")) == (0, 1)
    prefect.run(sys.executable, "-m", "prefect", "profile", "use", "team", **unset).check_returncode()
    assert (runs_added(), runs_added(PREFECT_API_URL="")) == (1, 0)
