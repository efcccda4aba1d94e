"""Which records a call touched, and which of them it failed on."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from gatewright.outcomes.patterns import Pattern
from gatewright.runs import Call, Json
from gatewright.runs.failures import failure_in
from gatewright.runs.json_values import parse_result

Ids = dict[str, set[str]]
"""Values by the name of their argument, in snake case."""

MAX_DEPTH = 8
_ID_KEY = Pattern(
    r"(?:(?:^|_)(?:id|number|no|ref|reference|code|email|path|filename|url|uri|sku)|^(?:order|invoice|ticket|booking|"
    r"reservation|account|user|customer|subscription|request|item|file|recipient|to))s?$"
)
_NOT_A_RECORD = Pattern(r"operation|idempot|attempt|trace|session|reason|zip|postal|currency|phone")
_OWNER = Pattern(r"^(?:customer|user|account|client|member|tenant|org|project|workspace)")
_HOW_IT_IS_DONE = Pattern(
    r"operation|idempot|attempt|trace|session|reason|currency|amount|method|"
    r"(?:^|_)(?:note|comment|summary|message|body|text|force|confirm|timeout|retry)s?$"
)
"""The arguments that a retry may change without turning to another record."""
_FAILED_ITEMS = Pattern(r"(?:^|_)(?:failed|failures|errors|rejected|declined|skipped|unprocessed|not_found)(?:_|$)")


def snake_case(key: object) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", str(key)).lower()


def decoded(result: Json) -> Json:
    """Return a result with JSON text decoded, and with a text block, such as MCP's, replaced by what it holds."""
    if isinstance(result, dict) and result.get("type") == "text" and isinstance(result.get("text"), str):
        result = result["text"]
    return parse_result(result)


def ids_in(args: Json) -> Ids:
    """Return the ids at any depth of a call's arguments. A payment is a record only if nothing else is."""
    ids = {key: values for key, values in _values_by_key(args).items() if _ID_KEY(key) and not _NOT_A_RECORD(key)}
    others = {key: values for key, values in ids.items() if "payment" not in key}
    if _names_a_record(others):
        return others
    return {key: values for key, values in ids.items() if "method" not in key}


def main_ids_in(args: Json) -> Ids:
    """Return the ids of a call's own record, without those of its listed parts, such as the flights of a booking."""
    if isinstance(args, dict):
        ids = ids_in({key: value for key, value in args.items() if not _lists_objects(value)})
        if _names_a_record(ids):
            return ids
    return ids_in(args)


def ids_of(calls: Iterable[Call], read: Callable[[Json], Ids] = ids_in) -> Ids:
    """Return the ids in the arguments of all the calls."""
    ids: Ids = {}
    for call in calls:
        for key, values in read(call.args).items():
            ids.setdefault(key, set()).update(values)
    return ids


def all_values(ids: Ids) -> set[str]:
    return set().union(*ids.values())


def is_retried(failure: Call, successes: Sequence[Call]) -> bool:
    """Say whether successful calls to the same tool are known to have done all that a failed one was to do."""
    peers = [call for call in successes if call.name == failure.name]
    if not isinstance(failure.args, dict):
        return failure.args is not None and any(call.args == failure.args for call in peers)
    wanted = {key: set(map(_bare, values)) for key, values in _target_of(failure).items()}
    left = dict(wanted)
    is_matched = False
    for call in peers:
        given = {key: set(map(_bare, values)) for key, values in _values_by_key(call.args).items()}
        touched = {key: given.get(key) or all_values(given) for key in wanted}  # A retry may mend an argument's name.
        if all(wanted[key] & touched[key] for key in wanted):
            is_matched = True
            left = {key: values - touched[key] for key, values in left.items()}
    return is_matched and not any(left.values())


def is_corrected(failure: Call, later_success: Call) -> bool:
    """Say whether the same tool then succeeded on the same record, with a list of parts that was partly changed."""
    wanted = ids_in(failure.args)
    if not _names_a_record({key: ids for key, ids in wanted.items() if len(ids) == 1}):
        return False
    given = ids_in(later_success.args)
    return later_success.name == failure.name and all(ids & given.get(key, set()) for key, ids in wanted.items())


def shares_a_record(call: Call, others: Sequence[Call]) -> bool:
    """Say whether other calls, to any tool, touched the one record that a call names first."""
    first = next((ids for key, ids in main_ids_in(call.args).items() if not _OWNER(key)), set())
    return len(first) == 1 and first <= all_values(ids_of(others))


def split_batch(call: Call) -> tuple[Call, Call | None]:
    """Return the part of a successful call that was carried out, and the part that its result says was not."""
    failed_items = list(_failed_items(call.result, call))
    if not failed_items:
        return call, None
    mentioned = all_values(_values_by_key(failed_items))
    ids = ids_in(call.args)
    failed_ids = {key: values & mentioned for key, values in ids.items() if len(values) > 1 and values & mentioned}
    done_args = {key: sorted(values - all_values(failed_ids)) for key, values in ids.items()}
    failed_args = {key: sorted(values) for key, values in (failed_ids or ids_in(failed_items)).items()}
    failed = replace(call, args=failed_args or None, result=None, ok=False)
    return replace(call, args=done_args, result=None), failed


def _failed_items(result: Json, call: Call, depth: int = 0) -> Iterator[Json]:
    """Yield each part of a result that tells of an item which failed."""
    result = decoded(result)
    if depth > MAX_DEPTH or not isinstance(result, dict | list):
        return
    if isinstance(result, list):
        for item in map(decoded, result):
            if failure_in(item, call) is not None:
                yield item
            else:
                yield from _failed_items(item, call, depth + 1)
        return
    for key, value in result.items():
        name = snake_case(key)
        if _FAILED_ITEMS(name) and value and not isinstance(value, str) and not _is_its_job(name, call):
            yield [list(value), value] if isinstance(value, dict) else value
        elif _is_listed(key, call) and failure_in(value, call) is not None:
            yield key
        else:
            yield from _failed_items(value, call, depth + 1)


def _is_its_job(key: str, call: Call) -> bool:
    """Say whether a key such as `rejected` names what the tool is for, as it does for `reject_orders`."""
    return key[:4] in call.name.lower()


def _is_listed(key: str, call: Call) -> bool:
    """Say whether a result's key is an item of a list in the call's arguments."""
    arguments = call.args.values() if isinstance(call.args, dict) else ()
    return any(isinstance(value, list) and key in value for value in arguments)


def _target_of(call: Call) -> Ids:
    """Return what tells a call's record from others: its ids, or else every argument that is not known not to."""
    ids = ids_in(call.args)
    if _names_a_record(ids):
        return ids
    return {key: values for key, values in _values_by_key(call.args).items() if not _HOW_IT_IS_DONE(key)}


def _lists_objects(value: Json) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _names_a_record(ids: Ids) -> bool:
    """Say whether any id is that of a record, and not of the customer or project that many records share."""
    return not all(map(_OWNER, ids))


def _values_by_key(value: Json) -> Ids:
    values: Ids = {}
    for key, leaf in _leaves(value):
        values.setdefault(key, set()).add(leaf)
    return values


def _leaves(value: Json, key: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield each text and whole number in a value, with the nearest key above it."""
    if depth > MAX_DEPTH:
        return
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _leaves(inner, snake_case(inner_key), depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key, depth + 1)
    elif isinstance(value, str | int) and not isinstance(value, bool) and value != "":
        yield key, str(value).lstrip("#")


def _bare(record_id: str) -> str:
    """Return an id without the case and punctuation that a retry may have corrected."""
    return re.sub(r"\W", "", record_id).casefold()
