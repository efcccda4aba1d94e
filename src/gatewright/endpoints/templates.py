"""Fills the `{{name}}` placeholders in a request, an address or a database's name."""

import re
from collections.abc import Callable, Mapping

from gatewright.errors import InputError
from gatewright.runs.json_values import Json, as_json, as_text

PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def placeholders(template: Json) -> set[str]:
    """Return the names that a template uses."""
    return set(PLACEHOLDER.findall(as_text(template)))


def value_named(name: str, values: Mapping[str, object]) -> Json:
    """Return a placeholder's value, or raise an InputError if it has none."""
    if name not in values:
        raise InputError(f"Neither the case nor the set-up hook gives `{name}`.")
    return values[name]


def fill_text(template: str, values: Mapping[str, object], escape: Callable[[str], str] = str) -> str:
    """Replace each placeholder with its value as text, after `escape` has made that safe for where it goes."""
    return PLACEHOLDER.sub(lambda match: escape(as_text(as_json(value_named(match[1], values)))), template)


def fill_json(template: Json, values: Mapping[str, object]) -> Json:
    """Fill a JSON template. Values go in as JSON values, so nothing in a case can change its structure."""
    if isinstance(template, dict):
        return {key: fill_json(value, values) for key, value in template.items()}
    if isinstance(template, list):
        return [fill_json(value, values) for value in template]
    if not isinstance(template, str):
        return template
    if whole := PLACEHOLDER.fullmatch(template):
        return value_named(whole[1], values)
    return fill_text(template, values)
