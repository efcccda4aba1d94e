"""A loopback stand-in for the services that Gatewright calls."""

from standin.server import Server, refusal

__all__ = ["Server", "refusal"]
