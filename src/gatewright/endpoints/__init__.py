"""Reaching other systems: secrets, the Azure credential, the HTTP client, and clients for models and Foundry."""
