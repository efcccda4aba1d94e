"""Reaching other systems: secrets, the Azure credential, the HTTP client, and clients for models and Foundry.

Nothing here imports an SDK or aiohttp until it is used.
"""

from gatewright.endpoints.azure import AzureToken, azure_credential, azure_options
from gatewright.endpoints.http import Http, RequestFailed, Response, Unreachable
from gatewright.endpoints.secrets import expand, scrub

__all__ = [
    "AzureToken",
    "Http",
    "RequestFailed",
    "Response",
    "Unreachable",
    "azure_credential",
    "azure_options",
    "expand",
    "scrub",
]
