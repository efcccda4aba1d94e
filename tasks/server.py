"""The Prefect server that `serve` uses and `trigger` tells: the one that is configured, or else one on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.request import ProxyHandler, build_opener

from gatewright.errors import SetupError
from gatewright.orchestration import import_prefect, quiet_prefect
from gatewright.project import Project

ADDRESS = "prefect-address"
START_SECONDS = 180


def use_running_server(project: Project) -> str:
    """Call it before Prefect is imported, which reads its settings only once."""
    if own := not os.environ.get("PREFECT_API_URL") and project.local.get(ADDRESS):
        os.environ["PREFECT_API_URL"] = own.decode()
    if not (url := import_prefect().settings.PREFECT_API_URL.value()):
        raise SetupError("No Prefect server is known. Start `gatewright serve`, or set PREFECT_API_URL.")
    return str(url)


@contextmanager
def server(project: Project, port: int) -> Iterator[str]:
    quiet_prefect()
    if configured := os.environ.get("PREFECT_API_URL") or _in_profile():
        yield configured
        return
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise SetupError(
                f"Port {port} is in use. Give another --port; or, if Prefect is there, set PREFECT_API_URL."
            )
    os.environ["PREFECT_API_URL"] = url = f"http://127.0.0.1:{port}/api"
    os.environ.setdefault("PREFECT_HOME", project.local.locate("prefect"))
    project.local.replace(ADDRESS, url.encode())
    command = [
        sys.executable,
        "-m",
        "prefect",
        "--no-prompt",
        "server",
        "start",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        _wait_for(url, process)
        yield url
    finally:
        project.local.delete(ADDRESS)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        process.kill()


def _in_profile() -> str:
    """Asked of another process, so that this one has not imported Prefect yet."""
    ask = "from prefect.settings import PREFECT_API_URL as url; print(url.value() or '')"
    return subprocess.run([sys.executable, "-c", ask], capture_output=True, text=True).stdout.strip()


def _wait_for(url: str, process: "subprocess.Popen[bytes]") -> None:
    end = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < end:
        with suppress(OSError), build_opener(ProxyHandler({})).open(f"{url}/health", timeout=2):
            return
        time.sleep(0.25)
    raise SetupError("The Prefect server did not start. Its own messages are above.")
