"""What checks can know about one run. What was not recorded is left out, so that nothing is concluded from it."""

import copy
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from gatewright.contracts.expressions import Expression, ValuePath
from gatewright.contracts.quoting import Quoter
from gatewright.runs import Call, Case, EvidenceByClause, Json, JsonObject, Message, Run, case_to_row

CONVERSATION = {"query", "reply", "messages", "calls", "earlier", "text", "user_said", "turns", "context", "fixtures"}
"""Variables and fields that hold what was said. A record never quotes them."""
USERS_DATA = ("args", "result", "state", "scores")
"""Variables whose keys are the user's own, so that a key such as `text` in them is not the conversation."""


class Facts:
    """One run, as a check sees it.

    Read `run`, `calls` and `case`. Ask `has` before concluding that something did not happen: it may only not have
    been recorded. Put values into a result's text through `quote`. A plugin is given a copy of its own.
    """

    def __init__(
        self,
        run: Run,
        case: Case | None,
        fails_when: Mapping[str, Expression],
        quoter: Quoter,
        evidence: EvidenceByClause,
    ) -> None:
        self.run = run
        """The run, with its `query`, `reply`, `messages`, `usage` and so on."""
        self.case = case
        """The case that the agent was given, or None on live traffic."""
        self.calls: list[Call] = run.calls or []
        """The run's tool calls in order, refused ones included. The list is also empty if none were recorded."""
        self.evidence = evidence
        """What probes and judges gathered about the run, by clause id. A plugin sees none of it."""
        self._fails_when = fails_when
        self._quoter = quoter

    @property
    def broke_off(self) -> bool:
        """Whether the run ended in an error, or its end was not recorded."""
        return self.run.error is not None or "end" in self.run.missing

    def has(self, kind: str) -> bool:
        """Say whether a kind of evidence was recorded: query, reply, calls, results, history, route or state."""
        match kind:
            case "results":
                return self.has("calls") and all(call.ok is not None for call in self.calls)
            case "route" | "state":
                return getattr(self.run, kind) is not None
        return kind not in self.run.missing

    def succeeded(self, call: Call) -> bool | None:
        """Say whether the tool carried the call out, by its record and the contract's `fails_when`. None is unknown."""
        condition = self._fails_when.get(call.name)
        if not call.ok or condition is None:
            return call.ok
        failed = condition.test(_args_and_result(call))
        return None if failed is None else not failed

    def earlier(self, call: Call) -> list[Call]:
        """Return the calls of earlier steps, over all of the conversation that is known."""
        in_history = [past for message in self.run.history for past in message.calls]
        return in_history + [other for other in self.calls if other.step < call.step]

    def test(self, expression: Expression, call: Call | None = None) -> bool | None:
        """Evaluate a condition from `Scope.expression`, on the run or one call. None means that it cannot be told."""
        return expression.test(self.variables(expression.variables, call))

    def variables(self, names: Iterable[str], call: Call | None = None) -> JsonObject:
        """Return the values of the named CEL variables, leaving out those that were not recorded."""
        return {name: value for name in names if (value := VARIABLES[name](self, call)) is not UNSET}

    def looked_at(self, expression: Expression, call: Call | None = None) -> str | None:
        """Return the values that the expression reads, as text that is safe to store."""
        variables = self.variables(expression.variables, call)
        shown = [self._show(path, variables) for path in expression.paths]
        return ", ".join(dict.fromkeys(text for text in shown if text)) or None

    def quote(self, value: Json, key: str = "value") -> str:
        """Return a value from the run or the case as short text that is safe to store.

        Personal data is replaced and free text is withheld. The value's `key`, such as `email`, helps to tell what it
        is. Every such value in a finding goes through here.
        """
        return self._quoter.value(value, self.run, key)

    def keyed_hash(self, value: Json) -> str:
        """Return a hash that stands for a value without letting it be guessed."""
        return self._quoter.keyed_hash(value)

    def mask(self, text: str) -> str:
        """Redact, by rule, a message from the user's own code, and shorten it."""
        return self._quoter.text(text, self.run)

    def copy(self) -> "Facts":
        """Return facts that can be altered without harm to these. They hold no judge's or probe's evidence."""
        run, case = copy.deepcopy((self.run, self.case))
        return Facts(run, case, self._fails_when, self._quoter, evidence={})

    def _show(self, path: ValuePath, variables: JsonObject) -> str | None:
        """Return text such as `args.amount = 950`, or None for a value that is never quoted."""
        name = ""
        value: Json = variables
        for step in path:
            if isinstance(step, int):
                name += f"[{step}]"
            else:
                name += f".{step}" if name else step
            try:
                value = value[step]
            except (KeyError, IndexError, TypeError):
                return f"{name} is missing"
            if step in CONVERSATION and path[0] not in USERS_DATA:
                return None
        if path in (("call",), ("case",)):
            return None
        return f"{name} = {self.quote(msgspec.to_builtins(value), str(path[-1]))}"

    @cached_property
    def _views_by_call_id(self) -> dict[int, JsonObject]:
        """Each call as expressions see it, by the call's `id()`."""
        views = {}
        user_said: str | UnsetType = UNSET if {"history", "query"} & set(self.run.missing) else ""
        for message in (*self.run.history, *self.run.messages):
            if message.role == "user":
                user_said = message.text
            for call in message.calls:
                view = {"name": call.name, "step": call.step, "error": call.error, "text": message.text.strip()}
                view |= _without_unset({"ok": _unset_if_none(self.succeeded(call)), "user_said": user_said})
                views[id(call)] = view | _args_and_result(call)
        return views

    def _call_views(self, calls: list[Call]) -> list[JsonObject]:
        return [self._views_by_call_id[id(call)] for call in calls]

    def _message_view(self, message: Message) -> JsonObject:
        view: JsonObject = {"role": message.role, "content": message.text, "text": message.text}
        if self.has("calls"):
            view["calls"] = self._call_views(message.calls)
        return view


def _args_and_result(call: Call) -> JsonObject:
    return _without_unset({"args": _args(call), "result": _result(call)})


def _args(call: Call) -> Json:
    return UNSET if call.args is None or (call.truncated and isinstance(call.args, str)) else call.args


def _result(call: Call) -> Json:
    return UNSET if call.ok is None or (call.truncated and isinstance(call.result, str | None)) else call.result


def _without_unset(values: JsonObject) -> JsonObject:
    return {name: value for name, value in values.items() if value is not UNSET}


def _unset_if_none(value: object) -> object:
    return UNSET if value is None else value


def _usage(run: Run) -> JsonObject:
    if run.usage is None:
        return {}
    usage = {name: figure for name, figure in msgspec.structs.asdict(run.usage).items() if figure is not None}
    if {"input_tokens", "output_tokens"} <= usage.keys():
        usage["total_tokens"] = usage["input_tokens"] + usage["output_tokens"]
    return usage


def _messages(facts: Facts) -> list[JsonObject] | UnsetType:
    if not (facts.has("calls") or facts.has("reply")):
        return UNSET
    return [facts._message_view(message) for message in (*facts.run.history, *facts.run.messages)]


VARIABLES: dict[str, Callable[[Facts, Any], object]] = {
    "query": lambda facts, _: _unset_if_none(facts.run.query) if facts.has("query") else UNSET,
    "reply": lambda facts, _: _unset_if_none(facts.run.reply),
    "messages": lambda facts, _: _messages(facts),
    "route": lambda facts, _: _unset_if_none(facts.run.route),
    "calls": lambda facts, _: facts._call_views(facts.calls) if facts.has("calls") else UNSET,
    "case": lambda facts, _: {"must_pass": False} | case_to_row(facts.case) if facts.case else UNSET,
    "scores": lambda facts, _: facts.run.scores,
    "usage": lambda facts, _: _usage(facts.run),
    "state": lambda facts, _: _unset_if_none(facts.run.state),
    "now": lambda facts, _: _unset_if_none(facts.run.time),
    "args": lambda _, call: _args(call),
    "result": lambda _, call: _result(call),
    "call": lambda facts, call: facts._views_by_call_id[id(call)],
    "earlier": lambda facts, call: facts._call_views(facts.earlier(call)) if facts.has("history") else UNSET,
}
"""How to get each CEL variable from the facts and, for the last four, a call. UNSET means that it was not recorded."""
