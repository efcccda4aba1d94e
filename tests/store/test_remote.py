"""Azure Blob Storage, against Azurite on loopback."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest
from azure.storage.blob import BlobServiceClient

from kit import (
    GOOD,
    LIMIT,
    OVER,
    cases_of,
    cli,
    configure,
    eventually,
    free_port,
    gate,
    json_lines,
    needs_program,
    one,
    start,
    write_contract,
    write_jsonl,
)
from spans import export, turn

pytestmark = needs_program("azurite-blob")
KEY = "ZmFrZS1rZXktZm9yLXRlc3Rz"


@pytest.fixture(scope="module")
def azurite(tmp_path_factory):
    port = free_port()
    options = [
        "--blobHost",
        "127.0.0.1",
        "--blobPort",
        str(port),
        "--inMemoryPersistence",
        "--disableTelemetry",
        "--skipApiVersionCheck",
        "--silent",
    ]
    process = subprocess.Popen(
        ["azurite-blob", *options],
        cwd=tmp_path_factory.mktemp("azurite"),
        env=os.environ | {"AZURITE_ACCOUNTS": f"team:{KEY}"},
        stdout=subprocess.DEVNULL,
    )

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(is_up)
        yield f"http://127.0.0.1:{port}/team"
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def container(azurite, monkeypatch):
    for name, value in {
        "STORAGE_ACCOUNT_NAME": "team",
        "STORAGE_ACCOUNT_KEY": KEY,
        "STORAGE_ENDPOINT": azurite,
        "ALLOW_HTTP": "true",
    }.items():
        monkeypatch.setenv(f"AZURE_{name}", value)
    made = BlobServiceClient(azurite, {"account_name": "team", "account_key": KEY}).create_container(
        f"c{os.urandom(4).hex()}"
    )
    made.url_ = f"az://{made.container_name}"
    configure(store=f"{made.url_}/shop")
    return made


def on_machines(count, *args):
    """The command at once in several project folders, which share nothing but the store."""
    for number in range(count):
        Path(str(number)).mkdir(exist_ok=True)
        Path(str(number), "gatewright.yaml").write_bytes(Path("gatewright.yaml").read_bytes())
    running = [
        start(*(str(arg).format(number) for arg in args), "--project", number, "--json") for number in range(count)
    ]
    return [json.loads(out or pytest.fail(errors)) for out, errors in (process.communicate() for process in running)]


def test_curators_who_promote_at_once_lose_and_repeat_nothing(container):
    cli("curate", "support", write_jsonl("q.jsonl", [{"id": f"c{n}", "query": f"Question {n}"} for n in range(4)]))
    assert sorted(found["version"] for found in on_machines(4, "promote", "support", "c{}", "--reviewer", "qa")) == [
        1,
        2,
        3,
        4,
    ]
    assert (
        sorted(case["id"] for case in cases_of("support")) == ["c0", "c1", "c2", "c3"]
        and one("dataset", "verify", "support")["ok"]
    )
    assert not Path("datasets").exists() and not Path(".gatewright").exists()


def test_watch_passes_at_once_read_traces_from_the_store_and_score_each_once(container):
    def upload(name, numbers):
        lines = "".join(json.dumps(export(turn(n, f"Refund {n}", *[OVER] * (n == 7)))) + "\n" for n in numbers)
        container.upload_blob(f"traces/{name}.jsonl", lines, overwrite=True)

    configure(
        contract=str(Path(write_contract(LIMIT, GOOD)).absolute()), traces={"paths": [f"{container.url_}/traces"]}
    )
    upload("a", range(100))
    found = on_machines(3, "watch")
    assert [sum(result[name] for result in found) for name in ("scored", "violations", "candidates")] == [100, 1, 1]
    upload("a", range(110))
    upload("b", range(105, 120))
    assert sum(result["scored"] for result in on_machines(3, "watch")) == 20 and one("curate", "support")["queued"] == 1
    assert len(json_lines("runs", f"{container.url_}/traces/b*")) == 15
    assert gate([LIMIT], f"{container.url_}/traces/a.jsonl")["decision"] == "BLOCK" and cli("report")
