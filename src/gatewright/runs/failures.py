"""The usual ways in which a tool's result says that the call failed.

A status or a list of errors may instead describe the thing that was looked up, such as a payment that failed last
week. So those are failures only where they cannot be such data.
"""

import re

from gatewright.runs.json_values import Json, JsonObject, parse_result
from gatewright.runs.run import Call

FAILURE_OPENING = re.compile(
    r"""\s*(?:
        (?i:error[:\ ]|error$|\[error\]|(?:exception|failed|failure):|failed\ to\ |an\ error\ occurred)
      | Traceback\ \(most\ recent\ call\ last\)
      | [\w.]{1,80}(?:Error|Exception)[:(]
      | HTTP(?:/[\d.]+|\ Error)?:?\ [45]\d\d\b
      | [45]\d\d:?\ (?:Bad\ |Unauthorized|Forbidden|Not\ Found|Conflict|Too\ Many|Unprocessable|Internal\ Server
                     |Service\ Unavailable|Gateway\ Time|Client\ Error|Server\ Error)
      | <tool_use_error> | MCP\ error | The\ user\ doesn't\ want\ to\ proceed\ with\ this\ tool       # Claude, MCP
      | Tool\ execution\ (?:failed|was\ not\ approved) | Unknown\ tool                    # OpenAI Agents, Strands
      | The\ tool\ call\ (?:with\ name|arguments\ are\ malformed|was\ denied)             # Semantic Kernel
      | Missing\ required\ argument | Received\ unexpected\ argument
      | \S{1,80}\ is\ not\ a\ valid\ tool                                                 # LangChain
      | I\ encountered\ an\ error\ while\ trying\ to\ use\ the\ tool                      # CrewAI
    )""",
    re.VERBOSE,
)
FAILURE_ENDINGS = ("Fix the errors and try again.", "Please fix your mistakes.")
"""The sentences that Pydantic AI and LangGraph put after a tool's error."""
FAILURE_WORDS = ("failed", "Failed", "Failed.", "FAILED", "failure", "Failure", "FAILURE")
TRACEBACK = "\nTraceback (most recent call last):"

TRUE_ON_FAILURE = ("isError", "is_error")
FALSE_ON_FAILURE = ("success", "ok", "succeeded", "successful")
STATUS_KEYS = ("status", "statusCode", "status_code", "http_status", "httpStatus", "httpStatusCode", "state", "outcome")
ERROR_KEYS = ("errors", "error_message", "errorMessage", "exception", "traceback")
WRAPPER_KEYS = ("result", "output", "structuredContent", "content", "response", "body", "data")
SIGNAL_KEYS = frozenset(
    ("error", "code", *TRUE_ON_FAILURE, *FALSE_ON_FAILURE, *STATUS_KEYS, *ERROR_KEYS, *WRAPPER_KEYS)
)
EXPLAINING_KEYS = ("message", "msg", "reason", "detail", "details", "title", "error_code", "errorCode")
ENVELOPE_KEYS = SIGNAL_KEYS.union(EXPLAINING_KEYS, ("type", "headers", "request_id", "requestId", "timestamp"))
"""The keys that tell how a call went, as against the data that it returned."""

CALL_FAILURES = frozenset({"error", "errored", "timeout", "timed_out", "forbidden", "unauthorized", "not_found"})
"""The statuses that seldom describe anything but the call itself."""
STATE_VERBS = {
    "fail": "fail",
    "failed": "fail",
    "failure": "fail",
    "declined": "decline",
    "denied": "deny",
    "refused": "refuse",
    "rejected": "reject",
}
"""The statuses that a record may have too, each with the verb of a tool whose job is to bring it about."""
LOOKUP = re.compile(
    r"(?:^|__|[./:-])(?i:get|look_?up|find|search|list|fetch|read|retrieve|query|describe|track|show|view)"
    r"(?![a-z])|_(?:lookup|search)$|(?i:check\w*status)$"
)
"""The name of a tool that only reads, with or without a namespace. A check that fails is not one of these."""
SECOND_VERB = re.compile(r"[_-](?:and|or)[_-]|[a-z](?:And|Or)[A-Z]")
MAX_WRAPPERS = 3


def failure_in(result: Json, call: Call, depth: int = 0) -> Json:
    """Return the part of a decoded result that says that the call failed, or None if nothing does."""
    if isinstance(result, dict):
        if error := result.get("error"):
            return error
        signals = SIGNAL_KEYS.intersection(result)
        return result if signals and _object_says_failed(result, signals, call, depth) else None
    if isinstance(result, str) and _text_says_failed(result, call):
        return result
    return None


def _text_says_failed(text: str, call: Call) -> bool:
    if FAILURE_OPENING.match(text) or text.endswith(FAILURE_ENDINGS):
        return True
    return (TRACEBACK in text or text in FAILURE_WORDS) and not _is_lookup(call)


def _object_says_failed(result: JsonObject, signals: frozenset[str], call: Call, depth: int) -> bool:
    for key in signals:
        value = result[key]
        if key in STATUS_KEYS:
            failed = _status_says_failed(value, result, call)
        elif key in FALSE_ON_FAILURE:
            failed = value is False or value in ("false", "False")
        elif key in TRUE_ON_FAILURE:
            failed = value is True
        elif key in ERROR_KEYS:
            failed = bool(value) and not _returns_a_record(result, call)
        elif key == "code":
            failed = _is_http_error(value) and not _has_data(result, call) and not _may_be_a_state(result, call)
        else:
            failed = depth < MAX_WRAPPERS and _wrapped_says_failed(key, result, call, depth)
        if failed:
            return True
    return False


def _status_says_failed(status: Json, result: JsonObject, call: Call) -> bool:
    word = str(status).lower() if isinstance(status, str | int) else ""
    if word in STATE_VERBS:
        if STATE_VERBS[word] in call.name.lower() or _may_be_a_state(result, call):
            return False
    elif word not in CALL_FAILURES and not _is_http_error(word):
        return False
    was_asked_for = isinstance(call.args, dict) and status in call.args.values()
    return not (was_asked_for or _returns_a_record(result, call))


def _wrapped_says_failed(key: str, result: JsonObject, call: Call, depth: int) -> bool:
    """Say whether the value under a key such as `result`, or the text of an MCP result, reports a failure."""
    inner = result[key]
    holds_text = key in ("result", "output")
    if key == "content" and isinstance(inner, list) and len(inner) == 1 and isinstance(inner[0], dict):
        inner = inner[0].get("text")
        holds_text = True
    inner = parse_result(inner)
    if not (holds_text or isinstance(inner, dict)) or (_is_lookup(call) and _has_data(result, call)):
        return False
    return failure_in(inner, call, depth + 1) is not None


def _is_http_error(code: Json) -> bool:
    digits = str(code) if isinstance(code, str | int) else ""
    return len(digits) == 3 and digits[0] in "45" and digits.isdigit()


def _is_lookup(call: Call) -> bool:
    return bool(LOOKUP.search(call.name)) and not SECOND_VERB.search(call.name)


def _has_data(result: JsonObject, call: Call) -> bool:
    """Say whether a result holds more than how the call went and the call's own arguments."""
    arguments = call.args if isinstance(call.args, dict) else {}
    return any(value and key not in ENVELOPE_KEYS and key not in arguments for key, value in result.items())


def _returns_a_record(result: JsonObject, call: Call) -> bool:
    return _is_lookup(call) and (bool(result.get("data")) or _has_data(result, call))


def _may_be_a_state(result: JsonObject, call: Call) -> bool:
    """Say whether a lookup gave a status with no word of explanation, as it would give that of a record."""
    return _is_lookup(call) and not any(map(result.get, EXPLAINING_KEYS))
