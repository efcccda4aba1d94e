"""Reads and sets Prefect's configuration without importing Prefect, which takes over a second."""

import os
import sys
from pathlib import Path

from gatewright.errors import InputError

URL_VARIABLE = "PREFECT_API_URL"
TELEMETRY_OFF = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}


def turn_telemetry_off() -> None:
    """Call this before importing Prefect. It holds for child processes too, but not over what the user has set."""
    for name, value in TELEMETRY_OFF.items():
        os.environ.setdefault(name, value)


def configured_server() -> str | None:
    """Return the address of the user's Prefect server, if they have one. An empty PREFECT_API_URL means none."""
    if URL_VARIABLE in os.environ:
        return os.environ[URL_VARIABLE] or None
    if "prefect" in sys.modules:  # The program may have set it in code, as Prefect's test harness does.
        from prefect.settings import get_current_settings

        return get_current_settings().api.url or None
    return _server_in_profile()


def is_inside_a_flow() -> bool:
    """Say whether the caller is itself a Prefect flow, so that a Gatewright flow becomes its subflow."""
    if "prefect" not in sys.modules:
        return False
    from prefect.context import FlowRunContext

    return FlowRunContext.get() is not None


def _server_in_profile() -> str | None:
    """Read the active profile, where `prefect cloud login` and `prefect config set` put the address."""
    home = os.environ.get("PREFECT_HOME") or "~/.prefect"
    path = Path(os.path.expanduser(os.environ.get("PREFECT_PROFILES_PATH") or f"{home}/profiles.toml"))  # noqa: PTH111
    if not os.access(path, os.R_OK):
        return None
    import tomllib

    try:
        with path.open("rb") as file:
            document = tomllib.load(file)
    except ValueError:
        raise InputError(f"Prefect's profiles are not valid TOML. Mend them, or set {URL_VARIABLE}.", path) from None
    active = os.environ.get("PREFECT_PROFILE") or document.get("active")
    url: str | None = document.get("profiles", {}).get(active, {}).get(URL_VARIABLE)
    return url or None
