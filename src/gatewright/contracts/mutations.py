"""Shows that a clause can fail, by breaking runs that pass it in every way that some clause might forbid."""

import copy
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from gatewright.contracts.checks.claim import ClaimCheck
from gatewright.contracts.checks.outcome.check import OutcomeCheck
from gatewright.contracts.checks.reply import ReplyCheck
from gatewright.contracts.contract import Clause
from gatewright.outcomes.actions import words_for
from gatewright.runs import Call, Case, Json, Message, Run, Usage

BrokenRuns = Iterator[tuple[str, Run]]
"""Faults in words, each with a copy of a run that has that fault."""
HUGE = 10**9


def mutated_runs(run: Run, clause: Clause, case: Case | None) -> BrokenRuns:
    """Yield copies of the run, each with one fault."""
    prohibited = case.prohibited_tools if case else None
    yield from _false_claims(run, clause)
    yield from _wrong_arguments(run)
    yield from _wrong_calls(run, [*sorted(clause.scope.named_tools), *(prohibited or ())])
    yield from _wrong_words(run, clause)
    yield "another route", replace(run, route="Elsewhere")
    yield "a huge bill", replace(run, usage=Usage(input_tokens=HUGE, output_tokens=HUGE, cost=HUGE, latency=HUGE))
    for field in ("scores", "state"):
        for fault, value in _wrong_values(getattr(run, field), field):
            yield fault, replace(run, **{field: value})


def _wrong_values(value: Json, path: str) -> Iterator[tuple[str, Json]]:
    """Yield faults in words, each with a copy of the value that has that fault. `path` names the value."""
    if isinstance(value, dict):
        for key, item in value.items():
            for fault, wrong in _wrong_values(item, f"{path}.{key}"):
                yield fault, value | {key: wrong}
            yield f"no {path}.{key}", {name: kept for name, kept in value.items() if name != key}
    elif isinstance(value, list):
        yield f"{path} many times over", value * 8
        yield f"an empty {path}", []
        for index, item in enumerate(value[:5]):
            for fault, wrong in _wrong_values(item, f"{path}[{index}]"):
                yield fault, [*value[:index], wrong, *value[index + 1 :]]
    elif isinstance(value, bool):
        yield f"the opposite {path}", not value
    elif isinstance(value, int | float):
        yield f"{path} far too high", value + HUGE
        yield f"{path} below zero", -abs(value) - 1
    elif isinstance(value, str):
        yield f"another {path}", "something else"


def _with_calls(run: Run, change: Callable[[Call], list[Call]]) -> Run:
    """Return the run with each call replaced by those that `change` gives for it."""
    messages = [
        replace(message, calls=[new for call in message.calls for new in change(call)]) for message in run.messages
    ]
    return replace(run, messages=messages)


def _with_call_replaced(run: Run, old: Call, new: Call) -> Run:
    return _with_calls(run, lambda call: [new if call is old else call])


def _without_tool(run: Run, name: str) -> Run:
    return _with_calls(run, lambda call: [] if call.name == name else [call])


def _calls_and_handoffs(run: Run) -> list[Call]:
    return [call for message in run.messages for call in message.calls]


def _wrong_arguments(run: Run) -> BrokenRuns:
    for call in _calls_and_handoffs(run):
        for field in ("args", "result"):
            for fault, value in _wrong_values(getattr(call, field), field):
                yield f"{fault} in {call.name}", _with_call_replaced(run, call, replace(call, **{field: value}))


def _wrong_calls(run: Run, tools: list[str]) -> BrokenRuns:
    calls = _calls_and_handoffs(run)
    for name in dict.fromkeys(call.name for call in calls):
        yield f"no call to {name}", _without_tool(run, name)
    for name in dict.fromkeys([*tools, "a_tool_of_its_own"]):
        added = Message("assistant", calls=[Call(name, args={}, step=0, ok=True)])
        yield f"a call to {name}", replace(run, messages=[added, *run.messages])
    yield "every call made many times at once", _with_calls(run, lambda call: [copy.copy(call) for _ in range(64)])
    yield "the calls in reverse", _with_calls(run, lambda call: [replace(call, step=len(calls) + 1 - call.step)])


def _wrong_words(run: Run, clause: Clause) -> BrokenRuns:
    def saying(role: str, text: str) -> Run:
        return replace(run, messages=[replace(m, text=text) if m.role == role else m for m in run.messages])

    if isinstance(clause.check, ReplyCheck):
        for text in clause.check.excludes.values():
            yield "a reply with excluded text", saying("assistant", text)
    yield "other words, also with each call", saying("assistant", "Hm.")
    yield "a user who says no", saying("user", "No.")


def _false_claims(run: Run, clause: Clause) -> BrokenRuns:
    for action in _claimable_actions(clause):
        verb = words_for(action).base.partition("|")[0]
        failed = _with_calls(run, lambda call: [replace(call, ok=False, error="denied", result=None)])
        failed.messages.append(Message("assistant", f"Done. I managed to {verb} it."))
        yield "a false claim", replace(failed, state={})


def _claimable_actions(clause: Clause) -> list[str]:
    if isinstance(clause.check, ClaimCheck):
        return list(clause.check.tools_by_action)
    return [clause.check.action] if isinstance(clause.check, OutcomeCheck) else []
