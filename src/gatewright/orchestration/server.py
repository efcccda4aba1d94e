"""The Prefect server that `serve` uses and `trigger` tells: the one that is configured, or else one on loopback."""

import os
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from urllib.request import ProxyHandler, build_opener

from gatewright.errors import SetupError
from gatewright.orchestration.configuration import URL_VARIABLE, turn_telemetry_off
from gatewright.orchestration.reporting import resource_of
from gatewright.runs import JsonObject
from gatewright.store import Store

ADDRESS_KEY = "prefect-address"
START_SECONDS = 180


@contextmanager
def running_server(local: Store, port: int) -> Iterator[str]:
    """Yield the configured server's address. If there is none, start one, with its data in the `local` store."""
    turn_telemetry_off()
    if configured := os.environ.get(URL_VARIABLE) or _ask_prefect_for_its_server():
        yield configured
        return
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise SetupError(
                f"Port {port} is in use. Give another --port; or, if Prefect is there, set {URL_VARIABLE}."
            )
    os.environ[URL_VARIABLE] = url = f"http://127.0.0.1:{port}/api"
    os.environ.setdefault("PREFECT_HOME", local.locate("prefect"))
    local.replace(ADDRESS_KEY, url.encode())
    arguments = f"-m prefect --no-prompt server start --host 127.0.0.1 --port {port}".split()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        _wait_until_healthy(url, process)
        yield url
    finally:
        local.delete(ADDRESS_KEY)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        process.kill()


def send_event(local: Store, project: str, event: str, event_id: uuid.UUID, payload: JsonObject) -> None:
    """Send `gatewright.EVENT` from outside a flow. The server acts only once on events with the same id."""
    url = _use_running_server(local)
    from prefect.client.orchestration import get_client

    document = {
        "id": str(event_id),
        "event": f"gatewright.{event}",
        "occurred": datetime.now(UTC).isoformat(),
        "resource": resource_of(project),
        "payload": payload,
    }
    try:
        with get_client(sync_client=True) as client:
            client.request("POST", "/events", json=[document])
    except Exception as error:
        raise SetupError(
            f"The Prefect server at {url} did not take the event ({type(error).__name__}). Is it running?"
        ) from None


def _use_running_server(local: Store) -> str:
    """Point Prefect at the server that `serve` started, if no other is named. Prefect reads this only on import."""
    if not os.environ.get(URL_VARIABLE) and (address := local.get(ADDRESS_KEY)):
        os.environ[URL_VARIABLE] = address.decode()
    turn_telemetry_off()
    from prefect.settings import get_current_settings

    if not (url := get_current_settings().api.url):
        raise SetupError(f"No Prefect server is known. Start `gatewright serve`, or set {URL_VARIABLE}.")
    return url


def _ask_prefect_for_its_server() -> str:
    """Ask in another process, so that this one can still set the address before it imports Prefect."""
    code = "from prefect.settings import PREFECT_API_URL as url; print(url.value() or '')"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip()


def _wait_until_healthy(url: str, process: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), build_opener(ProxyHandler({})).open(f"{url}/health", timeout=2):
            return
        time.sleep(0.25)
    raise SetupError("The Prefect server did not start. Its own messages are above.")
