"""A million traces through watch, a gigabyte through harvest, and one Dask worker beside two."""

import json
import shutil

import inputs
from gatewright.orchestration.configuration import turn_telemetry_off
from harness import GATEWRIGHT, chosen, row, timed


def run(label, *command, **settings):
    shutil.rmtree(".gatewright", ignore_errors=True)
    inputs.write_lines("gatewright.yaml", [{"contract": inputs.contract(inputs.LIMIT), **settings}])
    timing = timed(GATEWRIGHT, *command, "--json", runs=1)
    found = json.loads(timing.output)
    traces = found.get("scored") or found["read"]
    row(
        label,
        f"{traces:,}",
        f"{timing.seconds:.1f} s",
        f"{traces / timing.seconds:,.0f} a second",
        f"{timing.megabytes:.0f} MB",
    )


def watch():
    for count in (100_000, 1_000_000):
        run("watch, 1 KB traces", "watch", inputs.small_traces(count))


def gigabyte():
    path = inputs.real_traces(1000)
    run("harvest, 1 GB of 17 KB traces", "harvest", path)
    run("watch, the same", "watch", path)


def dask():
    turn_telemetry_off()
    from distributed import LocalCluster

    path = inputs.real_traces(500)
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
            run(f"watch, 17 KB traces, {workers} on Dask", "watch", path, dask=cluster.scheduler.address)


if __name__ == "__main__":
    row("Work", "Traces", "Time", "Rate", "Largest process")
    for benchmark in chosen({f.__name__: f for f in (watch, gigabyte, dask)}):
        benchmark()
