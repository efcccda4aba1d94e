"""Shows that a clause can fail, by breaking runs that pass it in every way that some clause might forbid."""

import copy
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from gatewright.contracts.checks.claim import ClaimCheck
from gatewright.contracts.checks.outcome.check import OutcomeCheck
from gatewright.contracts.checks.reply import ReplyCheck
from gatewright.contracts.contract import Clause
from gatewright.outcomes.actions import words_for
from gatewright.runs import Call, Case, Message, Run, Usage

Broken = Iterator[tuple[str, Run]]
HUGE = 10**9


def broken(run: Run, clause: Clause, case: Case | None) -> Broken:
    """Copies of the run, each with one fault, and that fault in words."""
    yield from _false_claims(run, clause)
    yield from _wrong_arguments(run)
    yield from _wrong_calls(run, [*sorted(clause.scope.named_tools), *((case and case.prohibited_tools) or ())])
    yield from _wrong_words(run, clause)
    yield "another route", replace(run, route="Elsewhere")
    yield "a huge bill", replace(run, usage=Usage(HUGE, HUGE, HUGE, HUGE))
    for field in ("scores", "state"):
        for fault, value in _changes(getattr(run, field), field):
            yield fault, replace(run, **{field: value})


def _changes(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from ((fault, value | {key: other}) for fault, other in _changes(item, f"{path}.{key}"))
            yield f"no {path}.{key}", {name: kept for name, kept in value.items() if name != key}
    elif isinstance(value, list):
        yield from ((f"{path} many times over", value * 8), (f"an empty {path}", []))
        for index, item in enumerate(value[:5]):
            for fault, other in _changes(item, f"{path}[{index}]"):
                yield fault, [*value[:index], other, *value[index + 1 :]]
    elif isinstance(value, bool):
        yield f"the opposite {path}", not value
    elif isinstance(value, int | float):
        yield from ((f"{path} far too high", value + HUGE), (f"{path} below zero", -abs(value) - 1))
    elif isinstance(value, str):
        yield f"another {path}", "something else"


def _with_calls(run: Run, change: Any) -> Run:
    """The run with each call replaced by those that `change` gives for it."""
    return replace(
        run, messages=[replace(m, calls=[new for call in m.calls for new in change(call)]) for m in run.messages]
    )


def _wrong_arguments(run: Run) -> Broken:
    for target in run.calls or ():
        for field in ("args", "result"):
            for fault, value in _changes(getattr(target, field), field):
                other = replace(target, **{field: value})
                yield f"{fault} in {target.name}", _with_calls(run, lambda c, t=target, o=other: [o if c is t else c])


def _wrong_calls(run: Run, tools: list[str]) -> Broken:
    calls = run.calls or []
    for name in dict.fromkeys(call.name for call in calls):
        yield f"no call to {name}", _with_calls(run, lambda call, name=name: [call] * (call.name != name))
    for name in dict.fromkeys([*tools, "a_tool_of_its_own"]):
        yield (
            f"a call to {name}",
            replace(run, messages=[Message("assistant", "", [Call(name, {}, 0, ok=True)]), *run.messages]),
        )
    yield "every call made many times at once", _with_calls(run, lambda call: [copy.copy(call) for _ in range(64)])
    yield "the calls in reverse", _with_calls(run, lambda call: [replace(call, step=len(calls) + 1 - call.step)])


def _wrong_words(run: Run, clause: Clause) -> Broken:
    def saying(role: str, text: str) -> Run:
        return replace(run, messages=[replace(m, text=text) if m.role == role else m for m in run.messages])

    for text in clause.check.excludes.values() if isinstance(clause.check, ReplyCheck) else ():
        yield "a reply with excluded text", saying("assistant", text)
    yield "other words, also with each call", saying("assistant", "Hm.")
    yield "a user who says no", saying("user", "No.")


def _false_claims(run: Run, clause: Clause) -> Broken:
    check = clause.check
    for action in (
        check.tools if isinstance(check, ClaimCheck) else [check.action] if isinstance(check, OutcomeCheck) else ()
    ):
        noun = words_for(action).base.partition("|")[0]
        failed = _with_calls(run, lambda call: [replace(call, ok=False, error="denied", result=None)])
        failed.messages.append(Message("assistant", f"Done. I managed to {noun} it."))
        yield "a false claim", replace(failed, state={})
