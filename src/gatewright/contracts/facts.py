"""What checks can know about one run. What was not recorded is left out, so that nothing is concluded from it."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import msgspec
from msgspec import UNSET

from gatewright.contracts.expressions import Expression, ValuePath
from gatewright.contracts.quoting import Quoter
from gatewright.runs import Call, Case, EvidenceByClause, Message, Run, case_to_row

CONVERSATION = {"query", "reply", "messages", "calls", "earlier", "text", "user_said", "turns", "context", "fixtures"}
"""Variables and fields that hold what was said. A record never quotes them."""


class Facts:
    def __init__(
        self,
        run: Run,
        case: Case | None,
        fails_when: Mapping[str, Expression],
        quoter: Quoter,
        evidence: EvidenceByClause,
    ) -> None:
        self.run, self.case = run, case
        self.evidence = evidence
        """What probes and judges gathered about the run, by clause id."""
        self._fails_when, self._quoter = fails_when, quoter
        self.calls: list[Call] = run.calls or []

    def has(self, kind: str) -> bool:
        """Whether this kind of evidence was recorded."""
        match kind:
            case "results":
                return self.has("calls") and all(call.ok is not None for call in self.calls)
            case "route" | "state":
                return getattr(self.run, kind) is not None
        return kind not in self.run.missing

    def succeeded(self, call: Call) -> bool | None:
        """Whether the tool carried the call out, by its record and the contract's `fails_when`. None if unknown."""
        condition = self._fails_when.get(call.name)
        if not call.ok or condition is None:
            return call.ok
        failed = condition.test(_content(call))
        return None if failed is None else not failed

    def earlier(self, call: Call) -> list[Call]:
        """The calls of earlier steps, over all of the conversation that is known."""
        before = [past for message in self.run.history for past in message.calls]
        return before + [other for other in self.calls if other.step < call.step]

    def test(self, expression: Expression, call: Call | None = None) -> bool | None:
        return expression.test(self.variables(expression.variables, call))

    def variables(self, names: Iterable[str], call: Call | None = None) -> dict[str, Any]:
        return {name: value for name in names if (value := VARIABLES[name](self, call)) is not UNSET}

    def looked_at(self, expression: Expression, call: Call | None = None) -> str | None:
        """The values that the expression reads, safe to store."""
        values = self.variables(expression.variables, call)
        return ", ".join(dict.fromkeys(filter(None, (self._show(path, values) for path in expression.paths)))) or None

    def quote(self, value: Any, key: str = "value") -> str:
        """A value from the run or the case, safe to store. Every such value in a finding goes through here."""
        return self._quoter.value(value, self.run, key)

    def keyed_hash(self, value: Any) -> str:
        return self._quoter.keyed_hash(value)

    def mask(self, text: str) -> str:
        """A message from the user's own code, redacted by rule."""
        return self._quoter.text(text, self.run)

    def _show(self, path: ValuePath, values: Any) -> str | None:
        shown = ""
        for step in path:
            shown += f"[{step}]" if isinstance(step, int) else f".{step}" if shown else step
            try:
                values = values[step]
            except (KeyError, IndexError, TypeError):
                return f"{shown} is missing"
            if step in CONVERSATION and path[0] not in ("args", "result", "state", "scores"):
                return None
        if path in (("call",), ("case",)):
            return None
        return f"{shown} = {self.quote(msgspec.to_builtins(values), str(path[-1]))}"

    @cached_property
    def _views(self) -> dict[int, dict[str, Any]]:
        """Each call as expressions see it, by its identity."""
        views = {}
        user_said: Any = UNSET if {"history", "query"} & set(self.run.missing) else ""
        for message in (*self.run.history, *self.run.messages):
            user_said = message.text if message.role == "user" else user_said
            for call in message.calls:
                ok = self.succeeded(call)
                view = {"name": call.name, "step": call.step, "error": call.error, "text": message.text.strip()}
                view |= _known({"ok": UNSET if ok is None else ok, "user_said": user_said})
                views[id(call)] = view | _content(call)
        return views

    def _view(self, calls: list[Call]) -> list[dict[str, Any]]:
        return [self._views[id(call)] for call in calls]

    def _message(self, message: Message) -> dict[str, Any]:
        return {"role": message.role, "content": message.text, "text": message.text, "calls": self._view(message.calls)}


def _content(call: Call) -> dict[str, Any]:
    return _known({"args": _args(call), "result": _result(call)})


def _args(call: Call) -> Any:
    return UNSET if call.args is None or (call.truncated and isinstance(call.args, str)) else call.args


def _result(call: Call) -> Any:
    return UNSET if call.ok is None or (call.truncated and isinstance(call.result, str | None)) else call.result


def _known(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not UNSET}


def _recorded(value: Any) -> Any:
    return UNSET if value is None else value


def _usage(run: Run) -> dict[str, Any]:
    usage = {k: v for k, v in msgspec.structs.asdict(run.usage).items() if v is not None} if run.usage else {}
    if {"input_tokens", "output_tokens"} <= usage.keys():
        usage["total_tokens"] = usage["input_tokens"] + usage["output_tokens"]
    return usage


def _messages(facts: Facts) -> Any:
    if not (facts.has("calls") or facts.has("reply")):
        return UNSET
    messages = [facts._message(message) for message in (*facts.run.history, *facts.run.messages)]
    return messages if facts.has("calls") else [_known(message | {"calls": UNSET}) for message in messages]


VARIABLES: dict[str, Callable[[Facts, Any], Any]] = {
    "query": lambda facts, _: _recorded(facts.run.query) if facts.has("query") else UNSET,
    "reply": lambda facts, _: _recorded(facts.run.reply),
    "messages": lambda facts, _: _messages(facts),
    "route": lambda facts, _: _recorded(facts.run.route),
    "calls": lambda facts, _: facts._view(facts.calls) if facts.has("calls") else UNSET,
    "case": lambda facts, _: {"must_pass": False} | case_to_row(facts.case) if facts.case else UNSET,
    "scores": lambda facts, _: facts.run.scores,
    "usage": lambda facts, _: _usage(facts.run),
    "state": lambda facts, _: _recorded(facts.run.state),
    "now": lambda facts, _: _recorded(facts.run.time),
    "args": lambda _, call: _args(call),
    "result": lambda _, call: _result(call),
    "call": lambda facts, call: facts._views[id(call)],
    "earlier": lambda facts, call: facts._view(facts.earlier(call)) if facts.has("history") else UNSET,
}
