"""Whether an exporter scrubbed the part of a tool's result that would tell of a failure."""

import msgspec

from gatewright.contracts.scrubbed import is_scrubbed, may_hold_scrubbed
from gatewright.runs import Json
from gatewright.runs.failures import FALSE_ON_FAILURE, SIGNAL_KEYS, WRAPPER_KEYS, with_plain_keys
from gatewright.runs.json_values import parse_result

HOLDING_KEYS = frozenset({*WRAPPER_KEYS, "text"})
"""The keys that may hold the whole of a tool's answer, as an MCP result's `content` and its blocks' `text` do."""
OUTCOME_KEYS = SIGNAL_KEYS - HOLDING_KEYS
"""The keys that may say that the call failed."""
RECORD_OUTCOME_KEYS = OUTCOME_KEYS - {"code", "state", "type"}
"""The keys that may say so inside a record, where `code` and `state` are more often parts of an address."""
VERDICT_KEYS = ("status", *FALSE_ON_FAILURE)
"""The keys that say how the call went, whatever data lies beside them."""


def hides_its_outcome(result: Json) -> bool:
    """Say whether a result is scrubbed as a whole, in what it wraps, or in a status or an error at any depth."""
    try:
        if not may_hold_scrubbed(msgspec.json.encode(result)):
            return False
    except (ValueError, TypeError):  # The result holds an odd value, so there is no quick answer.
        pass
    return _is_hidden(result, is_answer=True)


def _is_hidden(value: Json, *, is_answer: bool) -> bool:
    """Look through a value, which is the tool's answer itself or else a record inside that."""
    if is_answer and isinstance(value, str):
        value = parse_result(value)
    if isinstance(value, list):
        return any(_is_hidden(item, is_answer=is_answer and (len(value) == 1 or _is_block(item))) for item in value)
    if not isinstance(value, dict):
        return is_answer and is_scrubbed(value)
    value = with_plain_keys(value)
    outcome_keys = OUTCOME_KEYS if is_answer else RECORD_OUTCOME_KEYS
    may_wrap_answer = is_answer and not any(key in value for key in VERDICT_KEYS)
    return any(
        _is_hidden(item, is_answer=key in outcome_keys or (may_wrap_answer and key in HOLDING_KEYS))
        for key, item in value.items()
    )


def _is_block(item: Json) -> bool:
    """Say whether an item of a list is a block of content, as MCP and Anthropic write them."""
    return isinstance(item, dict) and item.keys() >= {"type", "text"}
