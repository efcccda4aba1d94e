"""Reaching other systems: secrets, the Azure credential, the HTTP client, and clients for models and Foundry.

Nothing here imports an SDK or aiohttp until it is used.
"""

from gatewright.endpoints.azure import AzureToken, azure_credential, azure_options
from gatewright.endpoints.foundry import Foundry
from gatewright.endpoints.http import Http, RequestFailed, Response, Unreachable
from gatewright.endpoints.models import Completion, Model
from gatewright.endpoints.secrets import expand, scrub
from gatewright.endpoints.service import ContentFiltered, Refused, Service
from gatewright.endpoints.settings import FoundrySettings, ModelSettings, Price

__all__ = [
    "AzureToken",
    "Completion",
    "ContentFiltered",
    "Foundry",
    "FoundrySettings",
    "Http",
    "Model",
    "ModelSettings",
    "Price",
    "Refused",
    "RequestFailed",
    "Response",
    "Service",
    "Unreachable",
    "azure_credential",
    "azure_options",
    "expand",
    "scrub",
]
