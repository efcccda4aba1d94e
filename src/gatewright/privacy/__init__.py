"""Redaction replaces personal data and secrets with stand-ins of the same shape."""

from gatewright.privacy.redactor import Redactor
from gatewright.privacy.settings import PrivacySettings

__all__ = ["PrivacySettings", "Redactor"]
