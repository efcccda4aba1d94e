"""Against a real Prefect server on loopback, started by `serve`."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from browser import open_page
from kit import PROGRAM, ROOT, cli, configure, eventually, free_port, json_lines, needs_program
from spans import arrive, turn
from standin import Logs, Server

PERSON = "ines.okafor@mailbox.test"


class Served:
    def __init__(self, folder, port, logs):
        self.folder, self.url, self.logs = folder, f"http://127.0.0.1:{port}/api", logs
        self.env = os.environ | {"PREFECT_API_URL": self.url, "PREFECT_HOME": str(folder / ".gatewright/prefect")}

    def find(self, kind, **filters):
        request = urllib.request.Request(
            f"{self.url}/{kind}/filter", json.dumps(filters).encode(), {"Content-Type": "application/json"}
        )
        try:
            with urllib.request.urlopen(request, timeout=20) as response:
                return json.load(response)
        except OSError:
            return []

    def finished(self, deployment):
        ended = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
        return self.find("flow_runs", deployments={"name": {"any_": [f"shop-{deployment}"]}}, flow_runs=ended)

    def run(self, *args, program=(PROGRAM,), **env):
        return subprocess.run(
            [*program, *args], cwd=self.folder, env=self.env | env, capture_output=True, text=True, timeout=120
        )


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder, port, logs = tmp_path_factory.mktemp("shop"), free_port(), Logs()
    with (
        pytest.MonkeyPatch.context() as patch,
        Server(logs.routes) as hook,
        (folder.parent / "serve.log").open("w") as log,
    ):
        patch.chdir(folder)
        patch.delenv("PREFECT_API_URL", raising=False)
        patch.delenv("PREFECT_HOME", raising=False)
        patch.setenv("PREFECT_RUNNER_POLL_FREQUENCY", "1")
        cli("init")
        pinned = json_lines("gate", "--candidate", "production", "--baseline", "none")[0]["id"]
        schedules = {
            "watch": {"every": 20},
            "nightly": {"cron": "0 2 1 1 *", "options": {"candidate": "production", "baseline": f"decision:{pinned}"}},
        }
        configure(
            name="shop", traces={"paths": ["live.jsonl"]}, watch={"webhook": f"{hook.url}/hook/x"}, schedules=schedules
        )
        lookup, refund = (
            ("lookup_order", {"order_id": "A-77"}, {"status": "delivered"}),
            {"order_id": "A-77", "amount": 99000.0},
        )
        arrive(
            turn(
                0,
                f"Refund $99000 for order A-77, and mail {PERSON}",
                lookup,
                ("process_refund", refund, {"status": "refunded"}),
            )
        )
        process = subprocess.Popen([PROGRAM, "serve", "--port", str(port)], stdout=log, stderr=log)
        try:
            server = Served(folder, port, logs)
            eventually(lambda: len(server.find("deployments")) == 4 or process.poll() is not None, 200)
            assert process.poll() is None, Path(log.name).read_text()
            yield server
        finally:
            process.terminate()
            process.wait(60)


def test_the_whole_loop(served, monkeypatch):
    monkeypatch.chdir(served.folder)
    assert "AR-002" in eventually(lambda: served.logs.alerts)[0]["text"]
    (row,) = eventually(lambda: json_lines("queue", "retail"))
    cli("promote", "retail", row["id"], "--reviewer", "Kim")
    assert json.loads(served.run("trigger", "--candidate", "a", "--json", PREFECT_API_URL="").stdout)["sent"]
    (run,) = eventually(lambda: served.finished("changed"))
    assert (run["state_name"], run["parameters"]["candidate"]) == ("Blocked", "a")
    (artifact,) = served.find("artifacts", flow_runs={"id": {"any_": [run["id"]]}})
    assert artifact["data"].startswith("## BLOCK") and row["id"] in artifact["data"]
    steps = eventually(
        lambda: {
            task["name"].partition("-")[0] for task in served.find("task_runs", flow_runs={"id": {"any_": [run["id"]]}})
        }
    )
    assert {"Plan the gate", "Run the first sweep"} <= steps


def test_trigger_does_nothing_until_a_file_changes(served):
    def changed():
        return json.loads(served.run("trigger", "--json").stdout)["changed"]

    assert served.run("gate").returncode in (0, 3) and changed() == []
    (served.folder / "agents.py").write_text((served.folder / "agents.py").read_text() + "\n# An edit.\n")
    assert "agents.py" in changed()


def test_the_nightly_gate_holds_production_against_a_pinned_decision(served):
    assert (
        served.run("deployment", "run", "gate/shop-nightly", program=(sys.executable, "-m", "prefect")).returncode == 0
    )
    (run,) = eventually(lambda: served.finished("nightly"))
    assert run["state_name"] in ("Passed", "Review")
    assert "as stored in decision" in served.find("artifacts", flow_runs={"id": {"any_": [run["id"]]}})[0]["data"]


def test_personal_data_never_reaches_prefect_even_when_a_task_raises(served):
    (served.folder / "broken.py").write_text(f"print('{PERSON}')\nraise ValueError('{PERSON}')")
    done = served.run("gate", "--candidate", "python:broken.py:answer")
    assert done.returncode == 2 and "ValueError" in done.stderr and "Traceback" not in done.stderr
    assert eventually(lambda: served.find("flow_runs", flow_runs={"state": {"type": {"any_": ["FAILED"]}}}))
    stored = [path for path in (served.folder / ".gatewright/prefect").rglob("*") if path.is_file()]
    assert any(path.suffix == ".db" for path in stored) and not any(
        b"okafor" in path.read_bytes().lower() for path in stored
    )


@needs_program("chromium")
def test_a_block_is_visible_in_prefects_own_pages(served):
    assert served.run("gate", "--candidate", "a").returncode == 1
    run = served.find("flow_runs", flow_runs={"state": {"name": {"any_": ["Blocked"]}}})[0]
    with open_page(f"{served.url.removesuffix('/api')}/runs/flow-run/{run['id']}") as page:
        page.get_by_text("Blocked").first.wait_for()


def test_the_work_pool_file_deploys(served):
    text = (ROOT / "infra/prefect.yaml").read_text()
    (served.folder / "prefect.yaml").write_text(re.sub(r"cron: .*?}|interval: .*?}", 'cron: "0 0 1 1 *"}', text))
    pool = "from prefect import get_client\nfrom prefect.client.schemas.actions import WorkPoolCreate as W\n"
    pool += "get_client(sync_client=True).create_work_pool(W(name='gatewright', type='process'))"
    served.run("-c", pool, program=(sys.executable,)).check_returncode()
    done = served.run("--no-prompt", "deploy", "--all", program=(sys.executable, "-m", "prefect"))
    assert len([found for found in served.find("deployments") if found["name"].startswith("support-")]) == 5, (
        done.stdout
    )
