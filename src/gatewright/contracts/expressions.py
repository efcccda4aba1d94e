"""CEL expressions. One that cannot be evaluated is neither true nor false."""

import functools
import re
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import NamedTuple

import msgspec
from cel_expr_python import cel

from gatewright.contracts import cel_text
from gatewright.contracts.call_views import Naming
from gatewright.contracts.cel_errors import NOT_A_CONDITION, SCRUBBED, why_unknown
from gatewright.contracts.cel_names import NameUses
from gatewright.contracts.odd_values import for_cel
from gatewright.contracts.scrubbed import holds_scrubbed, is_scrubbed, may_hold_scrubbed
from gatewright.errors import InputError, suggest
from gatewright.runs import Json, Usage

RUN_VARIABLES = ("query", "reply", "messages", "route", "calls", "case", "scores", "usage", "state", "now")
CALL_VARIABLES = (*RUN_VARIABLES, "args", "result", "call", "earlier")
VARIABLES_WITH_CALLS = frozenset({"calls", "messages", "call", "earlier"})
MAX_NAMINGS = 256
FIELDS = {
    "call": ("name", "args", "result", "ok", "error", "step", "text", "user_said"),
    "usage": (*Usage.__struct_fields__, "total_tokens"),
}
"""The variables whose fields are fixed, so that a misspelt field is refused when the contract loads."""
MAX_BRIEF_LENGTH = 90
EXTENSIONS = "extensions: [{name: bindings}, {name: strings}, {name: lists}]"
FEW_EARLIER = "_few_earlier"
"""The variable that holds the first and the latest of a long `earlier`."""
FEW = 8

_encode = msgspec.json.Encoder().encode


class Failure(NamedTuple):
    """An evaluation that gave no value."""

    error: str
    """CEL's own message, which may quote the run."""


class Expression:
    """A compiled CEL expression, which knows the values that it reads."""

    def __init__(
        self, text: str, variables: tuple[str, ...], *, is_condition: bool = True, listed_tools: Collection[str] = ()
    ) -> None:
        cel_text.refuse_slips(text)
        self.text = " ".join(text.split())
        self.brief = self.text if len(self.text) <= MAX_BRIEF_LENGTH else f"{self.text[:MAX_BRIEF_LENGTH]}…"
        """The text, cut to a length that suits a message."""
        self.paths = list(dict.fromkeys(cel_text.paths_in(text, variables)))
        """The paths of the values that the expression reads, such as ("args", "amount")."""
        self.variables = frozenset(str(path[0]) for path in self.paths)
        self._declared = variables
        self._program = _compile(text, variables, is_condition)
        self._name_uses = NameUses(text)
        self.reads_names = self._name_uses.reads_names and not self.variables.isdisjoint(VARIABLES_WITH_CALLS)
        """Whether the expression may read the name of a call."""
        self.compared_tools = self._name_uses.compared
        """The written names that are compared with what is surely a call's name."""
        self._listed_tools = frozenset(listed_tools)
        self.naming = functools.lru_cache(MAX_NAMINGS)(self._naming)
        """A function that gives the names by which calls are known, given the texts that are read from the case."""
        self._source = cel_text.with_safe_bindings(self._name_uses.text if self.reads_names else text)
        if self._source != text:
            self._program = _compile(self._source, variables, is_condition)
        for name, *rest in self.paths:
            if rest and name in FIELDS and rest[0] not in FIELDS[name]:
                raise InputError(f"`{name}` has no `{rest[0]}`. {suggest(str(rest[0]), FIELDS[name])}")
        self._searches = cel_text.searches_of("earlier", self._source)
        self.searched_paths = self._searched_paths()
        """All that is read of each earlier call, if `earlier` is only searched with `exists` and `all`. Else None."""

    def test(self, values: Mapping[str, object]) -> bool | None:
        """Say whether the condition holds, or return None if it cannot be evaluated, as when `values` lacks one."""
        value = self._evaluate(values)
        return value if isinstance(value, bool) else None

    def value(self, values: Mapping[str, object]) -> Json:
        """Return what the expression gives, or None if it cannot be evaluated."""
        value = self._evaluate(values)
        return None if isinstance(value, Failure) else value

    def why_unknown(self, values: Mapping[str, object]) -> str:
        """Return a sentence, safe to store, on why `test` gave None."""
        value = self._evaluate(values)
        return why_unknown(value.error, self.text) if isinstance(value, Failure) else NOT_A_CONDITION

    def _evaluate(self, values: Mapping[str, object]) -> Json | Failure:
        earlier = values.get("earlier")
        if self._searches and isinstance(earlier, list) and len(earlier) > 4 * FEW:
            # CEL copies the whole of each value that it is given, so try first without the long list.
            fewer = {name: value for name, value in values.items() if name != "earlier"}
            fewer[FEW_EARLIER] = earlier[:FEW] + earlier[-FEW:]
            if _is_ordinary(fewer) and not isinstance(value := _run(self._with_shortcuts, fewer), Failure):
                return value
        if _is_ordinary(values):
            value = _run(self._program, values)
            if not isinstance(value, Failure):
                return value
        values = for_cel(dict(values))
        return _run(self._with_guards if holds_scrubbed(values) else self._program, values)

    def _naming(self, case_texts: tuple[str, ...]) -> Naming:
        return Naming([*self._name_uses.texts, *case_texts], self._listed_tools, self._is_searched_for)

    def _is_searched_for(self, name: str) -> bool:
        """Say whether a search in the expression, such as `.contains('transfer')`, could find the name."""
        return any(_run(search, for_cel({"name": name})) is not False for search in self._name_searches)

    @cached_property
    def _name_searches(self) -> "list[cel.Expression]":
        return [_environment(("name",)).compile(f"name{search}") for search in self._name_uses.searches]

    def _searched_paths(self) -> list[cel_text.ValuePath] | None:
        if not self._searches:
            return None
        return [
            path[1:] for search in self._searches for path in cel_text.paths_in(search.condition, [search.variable])
        ]

    @cached_property
    def _with_shortcuts(self) -> "cel.Expression":
        text = cel_text.with_shortcuts(self._source, self._searches or [], FEW_EARLIER)
        return _environment((*self._declared, FEW_EARLIER)).compile(text)

    @cached_property
    def _with_guards(self) -> "cel.Expression":
        environment = _environment(self._declared, with_guards=True)
        try:
            return environment.compile(cel_text.with_guards(self._source))
        except RuntimeError:  # The guards made it too deep for CEL, so it is unknown wherever it meets a marker.
            return environment.compile(f"{cel_text.VALUE_GUARD}('__REDACTED__')")


def _is_ordinary(values: Mapping[str, object]) -> bool:
    """Say whether the values are surely free of markers, and of text that CEL would misread."""
    try:
        encoded = _encode(values)
    except (ValueError, TypeError):
        return False
    return b"\\u0000" not in encoded and not may_hold_scrubbed(encoded)


def _run(program: "cel.Expression", values: Mapping[str, object]) -> Json | Failure:
    try:
        result = program.eval(data=values)
        value = result.plain_value()
    except RuntimeError as error:
        return Failure(str(error))
    return Failure(value) if isinstance(value, str) and result.type() == cel.Type.ERROR else value


def _guard(is_unknown: Callable[[Json], bool]) -> Callable[[Json], bool]:
    """Return a CEL function that gives an error if its value is unknown, and true otherwise."""

    def guard(value: Json) -> bool:
        if is_unknown(value):
            raise ValueError(SCRUBBED)
        return True

    return guard


GUARDS = {
    cel_text.SIZE_GUARD: _guard(is_scrubbed),
    cel_text.MEMBER_GUARD: _guard(lambda value: not isinstance(value, dict) and holds_scrubbed(value)),
    cel_text.VALUE_GUARD: _guard(holds_scrubbed),
}


@functools.cache
def _environment(variables: tuple[str, ...], with_guards: bool = False) -> "cel.Env":
    types = {name: cel.Type.TIMESTAMP if name == "now" else cel.Type.DYN for name in variables}
    config = cel.NewEnvConfigFromYaml(EXTENSIONS)
    if not with_guards:
        return cel.NewEnv(config=config, variables=types)
    functions = [
        cel.FunctionDecl(name, [cel.Overload(name, return_type=cel.Type.BOOL, parameters=[cel.Type.DYN], impl=guard)])
        for name, guard in GUARDS.items()
    ]
    return cel.NewEnv(config=config, variables=types, extensions=[cel.CelExtension("guards", functions)])


def _compile(text: str, variables: tuple[str, ...], is_condition: bool) -> "cel.Expression":
    try:
        program = _environment(variables).compile(text)
    except RuntimeError as error:
        raise InputError(_explain(str(error), variables)) from None
    if is_condition and program.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
        raise InputError(f"`{text}` is not a condition. Compare it with something, so that it is true or false.")
    return program


def _explain(error: str, variables: Collection[str]) -> str:
    """Turn an error of the CEL compiler into advice."""
    if undeclared := re.search(r"undeclared reference to '(\w+)", error):
        name = undeclared[1]
        if name in CALL_VARIABLES:
            return f"`{name}` is known only inside `each_call` and `where`."
        return f"The expression uses `{name}`, which is no variable or function. {suggest(name, variables)}"
    problem = re.sub(r"^.*?<input>:\d+:(\d+): ", r"at column \1: ", error.partition("\n")[0])
    return f"The expression is not valid CEL, {problem}. CEL writes `&&`, `||`, `!` and `==`."
