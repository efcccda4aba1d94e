"""Connects to an object store by its URL. Azure Blob is tested; obstore also knows S3 and Google Cloud Storage."""

import os
import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from obstore.store import from_url

if TYPE_CHECKING:
    from obstore.store import ObjectStore, RetryConfig

SCHEME = re.compile(r"(az|azure|abfss?|https|s3|gs):/+")
OWN_CREDENTIALS = ("ACCOUNT_KEY", "ACCESS_KEY", "SAS_KEY", "SAS_TOKEN", "USE_EMULATOR")
RETRIES: "RetryConfig" = {"max_retries": 4, "retry_timeout": timedelta(seconds=60)}

TokenProvider = Callable[[], Any]
"""A function that returns an Azure bearer token, in the form that obstore takes."""


def url_of(place: str | Path) -> str | None:
    """Return a place as a URL, or None if it is a local path. The slash that a Path drops from `://` is put back."""
    text = place.as_posix() if isinstance(place, Path) else place
    return SCHEME.sub(r"\1://", text, count=1) if SCHEME.match(text) else None


def connect(url: str, token: TokenProvider | None) -> "ObjectStore":
    """Open the store at a URL. A key or signature in obstore's AZURE_STORAGE_ variables is preferred to the token."""
    is_azure = url.startswith(("az", "abfs")) or ".core.windows.net" in url
    has_own_credentials = any(f"AZURE_STORAGE_{name}" in os.environ for name in OWN_CREDENTIALS)
    if is_azure and token and not has_own_credentials:
        return from_url(url, retry_config=RETRIES, credential_provider=token)
    return from_url(url, retry_config=RETRIES)
