"""Object stores by URL. Azure Blob is tested; obstore also knows S3 and Google Cloud Storage."""

import os
import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.store import from_url

SCHEME = re.compile(r"(az|azure|abfss?|https|s3|gs):/+")
OWN_CREDENTIALS = ("ACCOUNT_KEY", "ACCESS_KEY", "SAS_KEY", "SAS_TOKEN", "USE_EMULATOR")
RETRIES: Any = {"max_retries": 4, "retry_timeout": timedelta(seconds=60)}

Token = Callable[[], Any]
"""Gives an Azure bearer token, as obstore takes one."""


def url_of(place: str | Path) -> str | None:
    """The URL, if the place is one. A Path keeps only one of its two slashes."""
    text = place.as_posix() if isinstance(place, Path) else place
    return SCHEME.sub(r"\1://", text, count=1) if SCHEME.match(text) else None


def connect(url: str, token: Token | None) -> Any:
    """A key or a signature in obstore's AZURE_STORAGE_ variables comes before the token."""
    is_azure = url.startswith(("az", "abfs")) or ".core.windows.net" in url
    has_own = any(f"AZURE_STORAGE_{name}" in os.environ for name in OWN_CREDENTIALS)
    options: dict[str, Any] = {"credential_provider": token} if is_azure and token and not has_own else {}
    return from_url(url, retry_config=RETRIES, **options)
