"""Redaction: personal data and secrets give way to stand-ins of the same shape."""

from gatewright.privacy.redactor import Redactor
from gatewright.privacy.settings import PrivacySettings

__all__ = ["PrivacySettings", "Redactor"]
