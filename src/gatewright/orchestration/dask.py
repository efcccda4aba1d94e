"""Connects to the Dask cluster that gatewright.yaml names."""

from typing import TYPE_CHECKING

from gatewright.errors import SetupError
from gatewright.orchestration.configuration import turn_telemetry_off

if TYPE_CHECKING:
    from distributed import Client


def dask_client(address: str) -> "Client":
    """Connect to a scheduler. The address `local` starts a cluster on loopback."""
    turn_telemetry_off()
    try:
        from prefect_dask.client import PrefectDaskClient

        if address == "local":
            return PrefectDaskClient(host="127.0.0.1", dashboard_address=None, threads_per_worker=1)
        return PrefectDaskClient(address, timeout=20)
    except ImportError:
        raise SetupError(
            "`dask` is set in gatewright.yaml, and needs the extra: pip install 'gatewright[dask]'."
        ) from None
    except OSError:
        raise SetupError(
            f"No Dask scheduler answers at {address}. Start it, or remove `dask` from gatewright.yaml."
        ) from None
