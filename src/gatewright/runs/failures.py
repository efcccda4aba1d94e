"""The usual ways in which a tool's result says that the call failed.

A status or a list of errors may instead describe the thing that was looked up, such as a payment that failed last
week. So those are failures only where they cannot be such data.
"""

import functools
import re

from gatewright.runs.json_values import Json, JsonObject, parse_result
from gatewright.runs.run import Call

FAILURE_OPENING = re.compile(
    r"""\s*(?:
        [❌⚠️\ ]*(?i:error[:.\s]|error$|\[error\]|(?:exception|failed|failure):|failed\ to\ |an\ error\ occurred)
      | Exception\ in\ | (?:Client|Server)\ error\ '[45]\d\d | Request\ failed\ with\ status      # Java, httpx, axios
      | Tool\ (?:call\ |execution\ |'[^']{1,80}'\ )?(?:failed|timed\ out|denied|not\ executed|limit\ exceeded)
      | Tool\ call\ \S{1,80}\ with\ id\ \S{1,80}\ was\ cancelled | User\ rejected\ the\ tool\ call   # LangChain
      | Traceback\ \(most\ recent\ call\ last\)
      | [\w.]{1,80}(?:Error|Exception)[:(]
      | HTTP(?:/[\d.]+|\ Error)?:?\ [45]\d\d\b
      | [45]\d\d:?\ (?:Bad\ |Unauthorized|Forbidden|Not\ Found|Conflict|Too\ Many|Unprocessable|Internal\ Server
                     |Service\ Unavailable|Gateway\ Time|Client\ Error|Server\ Error)
      | <tool_use_error> | MCP\ error | The\ user\ doesn't\ want\ to\ proceed\ with\ this\ tool       # Claude, MCP
      | Tool\ execution\ was\ not\ approved | Unknown\ tool                    # OpenAI Agents, Strands
      | The\ tool\ call\ (?:with\ name|arguments\ are\ malformed|was\ denied)             # Semantic Kernel
      | Missing\ required\ argument | Received\ unexpected\ argument
      | \S{1,80}\ is\ not\ a\ valid\ tool                                                 # LangChain
      | I\ encountered\ an\ error\ while\ trying\ to\ use\ the\ tool                      # CrewAI
    )""",
    re.VERBOSE,
)
FAILURE_ENDINGS = ("Fix the errors and try again.", "Please fix your mistakes.")
"""The sentences that Pydantic AI and LangGraph put after a tool's error."""
FAILED_ACTION = re.compile(
    r"(?!no )(?:[a-z'-]+:? ){0,3}(?P<state>failed|failure|declined|unsuccessful|timed out)"
    r"(?:$|[.:!]| with | because | due )",
    re.IGNORECASE,
)
"""An opening such as "Refund failed: …". From a lookup, it may describe a record."""
TRACEBACK = "\nTraceback (most recent call last):"

# These keys are written as `plain_key` returns them.
TRUE_ON_FAILURE = ("iserror", "haserror")
FALSE_ON_FAILURE = ("success", "issuccess", "ok", "succeeded", "successful")
STATUS_KEYS = ("status", "statuscode", "httpstatus", "httpstatuscode", "state", "outcome")
ERROR_KEYS = ("errors", "err", "errormessage", "errorcode", "usererrors", "exception", "traceback", "exitcode")
WRAPPER_KEYS = ("result", "output", "structuredcontent", "content", "response", "responsemetadata", "body", "data")
NO_ERROR = ("", "0", "none", "null", "false", "ok", "success")
SIGNAL_KEYS = frozenset(
    ("error", "code", "type", *TRUE_ON_FAILURE, *FALSE_ON_FAILURE, *STATUS_KEYS, *ERROR_KEYS, *WRAPPER_KEYS)
)
EXPLAINING_KEYS = ("message", "msg", "reason", "detail", "details", "title", "errorcode")
ENVELOPE_KEYS = SIGNAL_KEYS.union(EXPLAINING_KEYS, ("headers", "requestid", "timestamp", "instance", "extensions"))
"""The keys that tell how a call went, as against the data that it returned."""

CALL_FAILURES = frozenset({"error", "errored", "timeout", "timed_out", "forbidden", "unauthorized", "not_found"})
"""The statuses that seldom describe anything but the call itself."""
STATE_VERBS = {
    "fail": "fail",
    "failed": "fail",
    "failure": "fail",
    "unsuccessful": "fail",
    "declined": "decline",
    "denied": "deny",
    "refused": "refuse",
    "rejected": "reject",
}
"""The statuses that a record may have too, each with the verb of a tool whose job is to bring it about."""
LOOKUP = re.compile(
    r"(?:^|__|[./:-])(?i:get|look_?up|find|search|list|fetch|read|retrieve|query|describe|track|show|view)"
    r"(?![a-z])|_(?:lookup|search)$|(?i:check\w*status)$"
    r"|^(?i:(?:order|payment|job|booking|delivery|shipment|ticket|account|transaction)_?(?:status|details|info))$"
)
"""The name of a tool that only reads, with or without a namespace. A check that fails is not one of these."""
SECOND_VERB = re.compile(r"[_-](?:and|or)[_-]|[a-z](?:And|Or)[A-Z]")
MAX_WRAPPERS = 3


def failure_in(result: Json, call: Call, depth: int = 0) -> Json:
    """Return the part of a decoded result that says that the call failed, or None if nothing does."""
    if isinstance(result, dict):
        return _failure_in_object(result, call, depth)
    if isinstance(result, str):
        return result if _text_says_failed(result, call) else None
    if isinstance(result, list) and result and depth < MAX_WRAPPERS and not _is_lookup(call):
        # A service that takes a batch gives one result for each item.
        return result if all(isinstance(item, dict) and failure_in(item, call, depth + 1) for item in result) else None
    return None


@functools.lru_cache(maxsize=4096)
def plain_key(key: str) -> str:
    """Return a key in the form in which keys are compared: in lower case, and without underscores."""
    return str(key).replace("_", "").lower()


def with_plain_keys(item: JsonObject) -> JsonObject:
    return {plain_key(key): value for key, value in item.items()}


def _is_an_error(value: Json) -> bool:
    return bool(value) and not (isinstance(value, str) and value.lower() in NO_ERROR)


def _text_says_failed(text: str, call: Call) -> bool:
    if FAILURE_OPENING.match(text) or text.endswith(FAILURE_ENDINGS):
        return True
    return (TRACEBACK in text or _opens_with_a_failed_action(text, call)) and not _is_lookup(call)


def _opens_with_a_failed_action(text: str, call: Call) -> bool:
    """Say whether a text opens as "Refund failed" does, unless the tool's own job is to decline."""
    match = FAILED_ACTION.match(text)
    return match is not None and STATE_VERBS.get(match["state"].lower(), "fail") not in call.name.lower()


def _failure_in_object(result: JsonObject, call: Call, depth: int) -> Json:
    for key, signal in _signals_among(tuple(result)):
        value = result[key]
        if signal == "error":
            if _is_an_error(value):
                return value
        elif signal in STATUS_KEYS and not (isinstance(value, str | int) and _is_a_bad_status(value)):
            continue  # As most results end here, their keys need not be rewritten.
        elif _signal_says_failed(signal, value, with_plain_keys(result), call, depth):
            return result
    return None


@functools.lru_cache(maxsize=256)
def _signals_among(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """Return the keys that may tell of a failure, each with its plain form. `error` comes first."""
    signals = [(key, plain_key(key)) for key in keys if plain_key(key) in SIGNAL_KEYS]
    return sorted(signals, key=lambda pair: pair[1] != "error")


def _signal_says_failed(key: str, value: Json, result: JsonObject, call: Call, depth: int) -> bool:
    if key in STATUS_KEYS:
        return _bad_status_is_the_calls(value, result, call)
    if key in FALSE_ON_FAILURE:
        return value in (False, "false", "False")
    if key in TRUE_ON_FAILURE:
        return value is True
    if key in ERROR_KEYS:
        return _is_an_error(value) and not _returns_a_record(result, call)
    if key == "type":
        return value == "error" and not _has_data(result, call)
    if key == "code":
        says_success = any(result.get(flag) is True for flag in FALSE_ON_FAILURE)
        return _is_http_error(value) and not (says_success or _has_data(result, call) or _may_be_a_state(result, call))
    return depth < MAX_WRAPPERS and _wrapped_says_failed(key, result, call, depth)


@functools.lru_cache(maxsize=256)
def _is_a_bad_status(status: str | int) -> bool:
    word = str(status).lower()
    return word in STATE_VERBS or word in CALL_FAILURES or _is_http_error(word)


def _bad_status_is_the_calls(status: Json, result: JsonObject, call: Call) -> bool:
    """Say whether a bad status is that of the call, and not one that it asked for or that a record has."""
    verb = STATE_VERBS.get(str(status).lower())
    if verb and (verb in call.name.lower() or _may_be_a_state(result, call)):
        return False
    was_asked_for = isinstance(call.args, dict) and status in call.args.values()
    return not (was_asked_for or _returns_a_record(result, call))


def _wrapped_says_failed(key: str, result: JsonObject, call: Call, depth: int) -> bool:
    """Say whether the value under a key such as `result`, or the text of an MCP result, reports a failure."""
    inner = result[key]
    holds_text = key in ("result", "output")
    if key == "content" and isinstance(inner, list) and inner and isinstance(inner[0], dict):
        inner = inner[0].get("text")
        holds_text = True
    inner = parse_result(inner)
    if not (holds_text or isinstance(inner, dict)) or (_is_lookup(call) and _has_data(result, call)):
        return False
    return failure_in(inner, call, depth + 1) is not None


def _is_http_error(code: Json) -> bool:
    digits = str(code).partition(" ")[0] if isinstance(code, str | int) else ""
    return len(digits) == 3 and digits[0] in "45" and digits.isdigit()


def _is_lookup(call: Call) -> bool:
    return bool(LOOKUP.search(call.name)) and not SECOND_VERB.search(call.name)


def _has_data(result: JsonObject, call: Call) -> bool:
    """Say whether a result holds more than how the call went and the call's own arguments."""
    arguments = set(map(plain_key, call.args)) if isinstance(call.args, dict) else set()
    return any(value and key not in ENVELOPE_KEYS and key not in arguments for key, value in result.items())


def _returns_a_record(result: JsonObject, call: Call) -> bool:
    return _is_lookup(call) and (bool(result.get("data")) or _has_data(result, call))


def _may_be_a_state(result: JsonObject, call: Call) -> bool:
    """Say whether a lookup gave a status with no word of explanation, as it would give that of a record."""
    return _is_lookup(call) and not any(map(result.get, EXPLAINING_KEYS))
