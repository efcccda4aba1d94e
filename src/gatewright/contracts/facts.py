"""What checks can know about one run. What was not recorded is left out, so that nothing is concluded from it."""

from collections.abc import Callable, Container, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from gatewright.contracts.call_order import CallOrder, with_handoffs
from gatewright.contracts.call_views import DistinctViews, Naming
from gatewright.contracts.cel_text import ValuePath
from gatewright.contracts.expressions import Expression
from gatewright.contracts.quoting import Quoter
from gatewright.contracts.scrubbed import Unreadable, is_scrubbed, with_scrubbed_replaced
from gatewright.contracts.scrubbed_results import hides_its_outcome
from gatewright.contracts.tool_names import ByTool, ToolSet
from gatewright.runs import Call, Case, EvidenceByClause, Json, JsonObject, Message, Run, case_to_row
from gatewright.runs.run import HANDOFF

CONVERSATION = {"query", "reply", "messages", "calls", "earlier", "text", "user_said", "turns", "context", "fixtures"}
"""Variables and fields that hold what was said. A record never quotes them."""
USERS_DATA = ("args", "result", "state", "scores")
"""Variables whose keys are the user's own, so that a key such as `text` in them is not the conversation."""
NO_TOOLS = ToolSet()
MARKDOWN_RULE = "***"
MANY_CALLS = 32
"""The number of calls from which it pays to shorten `earlier`."""

_is_scrubbed_name = lru_cache(maxsize=1024)(is_scrubbed)


class Facts:
    """One run, as a check sees it.

    Read `run`, `calls` and `case`. Ask `has` before concluding that something did not happen: it may only not have
    been recorded. Put values into a result's text through `quote`. A plugin is given a copy of its own.
    """

    def __init__(
        self,
        run: Run,
        case: Case | None,
        fails_when: ByTool[Expression],
        quoter: Quoter,
        evidence: EvidenceByClause,
    ) -> None:
        self.run = run
        """The run, with its `query`, `reply`, `messages`, `usage` and so on."""
        self.case = case
        """The case that the agent was given, or None on live traffic."""
        self.attempts: list[Call] = []
        """Every call and handoff that was read, in order, even if others are missing."""
        self.calls_read: list[Call] = []
        """The tool calls that were read, even if others are missing."""
        self._has_calls = "calls" not in run.missing
        for message in run.messages:
            for call in message.calls:
                if _is_scrubbed_name(call.name):
                    self._has_calls = False
                    continue
                self.attempts.append(call)
                if call.type != HANDOFF:
                    self.calls_read.append(call)
        self.calls: list[Call] = self.calls_read if self._has_calls else []
        """The run's tool calls in order, refused ones included. The list is also empty if none were recorded."""
        self.evidence = evidence
        """What probes and judges gathered about the run, by clause id. A plugin sees none of it."""
        self._fails_when = fails_when
        self._quoter = quoter
        self._distinct_views: dict[Expression, DistinctViews] = {}

    @property
    def broke_off(self) -> bool:
        """Whether the run ended in an error, or its end was not recorded."""
        return self.run.error is not None or "end" in self.run.missing

    def has(self, kind: str) -> bool:
        """Say whether a kind of evidence was recorded: query, reply, calls, results, history, route or state."""
        match kind:
            case "calls":
                return self._has_calls
            case "results":
                return self.has("calls") and all(call.ok is not None for call in self.calls)
            case "route" | "state":
                value = getattr(self.run, kind)
                return value is not None and not is_scrubbed(value)
            case "query":
                return kind not in self.run.missing and not is_scrubbed(self.run.query)
            case "reply":
                return kind not in self.run.missing and not self.hides_what_was_said(self.run.reply)
        return kind not in self.run.missing

    def hides_what_was_said(self, text: str | None) -> bool:
        """Say whether a message of the agent's is a marker. `***` is only a rule if its other words can be read."""
        if not is_scrubbed(text):
            return False
        if not isinstance(text, str) or text != MARKDOWN_RULE:
            return True
        said = [message.text for message in self.run.messages if message.role == "assistant"]
        return all(is_scrubbed(other) or not other for other in said)

    def succeeded(self, call: Call) -> bool | None:
        """Say whether the tool carried the call out, by its record and the contract's `fails_when`. None is unknown."""
        if not call.ok:
            return call.ok
        failed = self.fails_by_contract(call)
        if failed:
            return False
        return None if failed is None or hides_its_outcome(call.result) else True

    def fails_by_contract(self, call: Call) -> bool | None:
        """Say whether the contract's `fails_when` holds of the call. None is unknown."""
        failures = [condition.test(_args_and_result(call)) for condition in self._fails_when.of(call.name)]
        if True in failures:
            return True
        return None if None in failures else False

    def calls_to(self, tools: ToolSet) -> list[Call]:
        """Return the calls and handoffs that were read and that one of the names, from `Scope.tools`, means."""
        return [call for call in self.attempts if call.name in tools]

    def earlier(self, call: Call, handoffs: Container[str] = NO_TOOLS) -> list[Call]:
        """Return the calls of earlier steps, over all of the conversation that is known, and the named handoffs."""
        return with_handoffs(self.order.calls[: self.order.count_before(call)], handoffs)

    @cached_property
    def order(self) -> CallOrder:
        """The order of the conversation's calls and handoffs."""
        return CallOrder(self.run)

    def test(self, expression: Expression, call: Call | None = None) -> bool | None:
        """Evaluate a condition from `Scope.expression`, on the run or one call. None means that it cannot be told."""
        return expression.test(self._values_for(expression, call))

    def why_unknown(self, expression: Expression, call: Call | None = None) -> str:
        """Return a sentence, safe to store, on why a condition cannot be evaluated."""
        return expression.why_unknown(self._values_for(expression, call))

    def variables(self, names: Iterable[str], call: Call | None = None, naming: Naming | None = None) -> JsonObject:
        """Return the values of the named CEL variables, leaving out those that were not recorded.

        `naming` gives each call its other names. A handoff shows only if `naming` names it.
        """
        return {name: value for name in names if (value := VARIABLES[name](self, call, naming)) is not UNSET}

    def naming(self, expression: Expression) -> Naming | None:
        """Return the names by which an expression knows calls, or None if it reads no call's name."""
        if not expression.reads_names:
            return None
        if "case" not in expression.variables:
            return expression.naming(())
        case = self.variables(["case"])
        paths = [path for path in expression.paths if path[0] == "case"]
        return expression.naming(tuple(text for path in paths for text in _texts_at(case, path)))

    def looked_at(self, expression: Expression, call: Call | None = None) -> str | None:
        """Return the values that the expression reads, as text that is safe to store."""
        variables = self.variables(expression.variables, call, self.naming(expression))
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
        """Return facts that can be altered without harm to these. They hold no judge's or probe's evidence.

        A scrubbed value in them raises an exception when it is used.
        """
        run, case = with_scrubbed_replaced((self.run, self.case), Unreadable())
        return Facts(run, case, self._fails_when, self._quoter, evidence={})

    def _values_for(self, expression: Expression, call: Call | None) -> JsonObject:
        """Return the variables of an expression. A long `earlier` that is only searched loses what cannot matter."""
        paths = expression.searched_paths
        naming = self.naming(expression)
        if paths is None or call is None or len(self.attempts) < MANY_CALLS or not self._has_earlier():
            return self.variables(expression.variables, call, naming)
        if expression not in self._distinct_views:
            views = [self._call_views([other], naming) for other in self.order.calls]
            self._distinct_views[expression] = DistinctViews(views, paths)
        earlier = self._distinct_views[expression].among_first(self.order.count_before(call))
        return self.variables(expression.variables - {"earlier"}, call, naming) | {"earlier": earlier}

    def _has_earlier(self) -> bool:
        return self.has("history") and self.has("calls")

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
        if is_scrubbed(value):
            return f"{name} was scrubbed"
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
                text = message.text if is_scrubbed(message.text) else message.text.strip()
                view = {"name": call.name, "step": call.step, "error": call.error, "text": text}
                view |= _without_unset({"ok": _unset_if_none(self.succeeded(call)), "user_said": user_said})
                views[id(call)] = view | _args_and_result(call)
        return views

    def _call_view(self, call: Call, naming: Naming | None) -> JsonObject:
        view = self._views_by_call_id[id(call)]
        return naming.with_other_names(view) if naming else view

    def _call_views(self, calls: list[Call], naming: Naming | None) -> list[JsonObject]:
        return [self._call_view(call, naming) for call in with_handoffs(calls, naming or NO_TOOLS)]

    def _message_view(self, message: Message, naming: Naming | None) -> JsonObject:
        view: JsonObject = {"role": message.role, "content": message.text, "text": message.text}
        if self.has("calls"):
            view["calls"] = self._call_views(message.calls, naming)
        return view


def _texts_at(value: Json, path: ValuePath) -> Iterator[str]:
    """Yield every text, keys included, that lies at or under a path."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts_at(item, path[1:])
    elif isinstance(value, dict) and path:
        yield from _texts_at(value.get(path[0]), path[1:])
    elif isinstance(value, dict):
        yield from _texts_at([*value, *value.values()], ())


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


def _messages(facts: Facts, naming: Naming | None) -> list[JsonObject] | UnsetType:
    if not (facts.has("calls") or facts.has("reply")):
        return UNSET
    return [facts._message_view(message, naming) for message in (*facts.run.history, *facts.run.messages)]


def _earlier(facts: Facts, call: Call, naming: Naming | None) -> list[JsonObject] | UnsetType:
    return facts._call_views(facts.earlier(call, naming or NO_TOOLS), naming) if facts._has_earlier() else UNSET


VARIABLES: dict[str, Callable[[Facts, Any, Naming | None], object]] = {
    "query": lambda facts, *_: UNSET if "query" in facts.run.missing else _unset_if_none(facts.run.query),
    "reply": lambda facts, *_: _unset_if_none(facts.run.reply),
    "messages": lambda facts, _, naming: _messages(facts, naming),
    "route": lambda facts, *_: _unset_if_none(facts.run.route),
    "calls": lambda facts, _, naming: facts._call_views(facts.attempts, naming) if facts.has("calls") else UNSET,
    "case": lambda facts, *_: {"must_pass": False} | case_to_row(facts.case) if facts.case else UNSET,
    "scores": lambda facts, *_: facts.run.scores,
    "usage": lambda facts, *_: _usage(facts.run),
    "state": lambda facts, *_: _unset_if_none(facts.run.state),
    "now": lambda facts, *_: _unset_if_none(facts.run.time),
    "args": lambda _, call, __: _args(call),
    "result": lambda _, call, __: _result(call),
    "call": lambda facts, call, naming: facts._call_view(call, naming),
    "earlier": _earlier,
}
"""How to get each CEL variable from the facts and, for the last four, a call. UNSET means that it was not recorded."""
