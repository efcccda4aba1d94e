"""Times whole processes, and sets up each peer in an environment of its own."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import gatewright

HERE = Path(__file__).resolve().parent
DATA = HERE.parent.parent / "shared" / "data"
PEERS = HERE.parent / ".peers"
GATEWRIGHT = str(Path(sys.executable).with_name("gatewright"))
PACKAGES = {
    "pydantic-evals": ["pydantic-evals==2.85.0", "openai"],
    "agentevals-cli": ["agentevals-cli==0.11.0"],
    "presidio-analyzer": ["presidio-analyzer==2.2.366"],
    "datasketch": ["datasketch==2.0.0"],
}
QUIET = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OTEL_SDK_DISABLED": "true",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
}


class Timing(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    """The peak of the largest process."""
    output: str


def timed(*command, runs=3, before=lambda: None, **env):
    """The run with the median wall time."""
    timings = []
    for _ in range(runs):
        before()
        with tempfile.TemporaryFile("w+") as out:
            started = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), stdout=out, env=os.environ | QUIET | env)
            _, status, used = os.wait4(process.pid, 0)
            seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
            if process.returncode not in (0, 1, 3) or not out.tell():
                sys.exit(f"{command} exited with {process.returncode}")
            out.seek(0)
            timings.append(Timing(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, out.read()))
    return statistics.median_low(timings)


def peer(name):
    """Its Python. The packages are installed on first use."""
    python = PEERS / name / "bin" / "python"
    if not python.exists():
        uv = Path(sys.executable).with_name("uv")
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, PEERS / name], check=True)
        subprocess.run(
            [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *PACKAGES[name]], check=True
        )
    return python


def chosen(benchmarks):
    """Those named on the command line, or all, each run in an empty folder."""
    compileall.compile_dir(Path(gatewright.__file__).parent, quiet=1)  # As an installer does, and as the peers are.
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            yield benchmarks[name]
            os.chdir(HERE)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
