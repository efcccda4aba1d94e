"""Publishes a dataset version to a Foundry project."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from gatewright.datasets.formats.writers import to_foundry
from gatewright.datasets.versions import Dataset
from gatewright.endpoints.foundry import Foundry
from gatewright.endpoints.settings import FoundrySettings
from gatewright.errors import InputError

if TYPE_CHECKING:
    from azure.ai.projects import AIProjectClient
    from azure.ai.projects.models import DatasetVersion


async def publish(dataset: Dataset, settings: FoundrySettings) -> dict[str, str | None]:
    """Upload a version, and return its name, version and id in Foundry.

    The version there comes from its content, so publishing again uploads nothing.
    """
    from azure.core.exceptions import ResourceNotFoundError

    manifest = dataset.manifest
    if manifest.version is None:
        raise InputError(
            "Only a stored version, which is redacted, can be published. Curate and promote the file first."
        )
    name = manifest.name
    version = f"{manifest.version}-{manifest.digest[:12]}"

    def upload(client: "AIProjectClient") -> "DatasetVersion":
        try:
            return client.datasets.get(name, version)
        except ResourceNotFoundError:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "cases.jsonl"
                path.write_bytes(to_foundry(dataset.cases, name))
                return client.datasets.upload_file(name=name, version=version, file_path=str(path))

    async with Foundry(settings) as foundry:
        uploaded = await foundry.call(upload)
    return {"name": name, "version": version, "id": uploaded.id}
