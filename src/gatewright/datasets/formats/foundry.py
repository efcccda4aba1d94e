"""Publishes a dataset version to a Foundry project."""

import tempfile
from pathlib import Path
from typing import Any

from gatewright.datasets.formats.writers import to_foundry
from gatewright.datasets.versions import Dataset
from gatewright.endpoints.foundry import Foundry
from gatewright.endpoints.settings import FoundrySettings
from gatewright.errors import InputError


async def publish(dataset: Dataset, settings: FoundrySettings) -> dict[str, str]:
    """Its version there comes from its content, so publishing again uploads nothing."""
    from azure.core.exceptions import ResourceNotFoundError

    manifest = dataset.manifest
    if manifest.version is None:
        raise InputError(
            "Only a stored version, which is redacted, can be published. Curate and promote the file first."
        )
    name, version = manifest.name, f"{manifest.version}-{manifest.digest[:12]}"

    def upload(sdk: Any) -> Any:
        try:
            return sdk.datasets.get(name, version)
        except ResourceNotFoundError:
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder) / "cases.jsonl").write_bytes(to_foundry(dataset.cases, name))
                return sdk.datasets.upload_file(name=name, version=version, file_path=str(path))

    async with Foundry(settings) as project:
        return {"name": name, "version": version, "id": (await project.call(upload)).id}
