import os
import shutil
import signal
import threading
from pathlib import Path

import pytest

from gatewright.orchestration.configuration import turn_telemetry_off
from gatewright.traces.sources import shards
from kit import GOOD, LIMIT, OVER, configure, eventually, gate, one, tally
from spans import arrive, turn


@pytest.fixture(scope="module")
def cluster():
    turn_telemetry_off()
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as made,
        Client(made) as client,
    ):
        yield client


def results():
    shutil.rmtree(".gatewright", ignore_errors=True)
    record = gate([LIMIT, GOOD], "live.jsonl")
    watched = one("watch", "live.jsonl", "--contract", "contract.yaml", code=1)
    harvested = one("harvest", "live.jsonl", "--limit", 5)
    return record["reasons"], tally(record, "LIMIT"), watched["rates"], harvested["dropped"]


def test_dask_gives_the_same_results_though_a_worker_is_killed(cluster, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 100_000)
    traces = [turn(n, f"Refund order {n}", OVER if n % 500 == 0 else ("refund", {"amount": 5})) for n in range(3000)]
    arrive(*(spans[:1] for spans in traces), *(spans[1:] for spans in traces))
    local = results()
    configure(dask=cluster.scheduler.address)
    victim = next(iter(cluster.run(os.getpid).values()))

    def kill():
        eventually(lambda: cluster.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 8)
        os.kill(victim, signal.SIGKILL)

    (killer := threading.Thread(target=kill)).start()
    assert results() == local and local[1] == {"pass": 2994, "fail": 6}
    killer.join()
    assert not Path(f"/proc/{victim}/fd/0").exists()
