"""CEL expressions. One that cannot be evaluated is neither true nor false."""

import functools
import re
from collections.abc import Collection, Iterator, Mapping

from cel_expr_python import cel

from gatewright.errors import InputError, suggest
from gatewright.runs import Json, Usage

RUN_VARIABLES = ("query", "reply", "messages", "route", "calls", "case", "scores", "usage", "state", "now")
CALL_VARIABLES = (*RUN_VARIABLES, "args", "result", "call", "earlier")
FIELDS = {
    "call": ("name", "args", "result", "ok", "error", "step", "text", "user_said"),
    "usage": (*Usage.__struct_fields__, "total_tokens"),
}
"""The variables whose fields are fixed, so that a misspelt field is refused when the contract loads."""
MAX_BRIEF_LENGTH = 90
EXTENSIONS = "extensions: [{name: bindings}, {name: strings}, {name: lists}]"
STRING = r"""[rR]?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
STEP = re.compile(rf"\.(\w+)\b(?!\s*\()|\[(\d+)\]|\[({STRING})\]")
PATH = re.compile(rf"{STRING}|(?<![\w.])([A-Za-z_]\w*)((?:{STEP.pattern})*)")
"""A name with its steps, such as `args.items[0]`. Strings are matched too, so that names inside them are skipped."""

ValuePath = tuple[str | int, ...]


class Expression:
    """A compiled CEL expression, which knows the values that it reads."""

    def __init__(self, text: str, variables: tuple[str, ...], *, is_condition: bool = True) -> None:
        self.text = " ".join(text.split())
        self.brief = self.text if len(self.text) <= MAX_BRIEF_LENGTH else f"{self.text[:MAX_BRIEF_LENGTH]}…"
        """The text, cut to a length that suits a message."""
        self.paths = list(dict.fromkeys(_paths(text, variables)))
        """The paths of the values that the expression reads, such as ("args", "amount")."""
        self.variables = frozenset(str(path[0]) for path in self.paths)
        self._program = _compile(text, variables, is_condition)
        for name, *rest in self.paths:
            if rest and name in FIELDS and rest[0] not in FIELDS[name]:
                raise InputError(f"`{name}` has no `{rest[0]}`. {suggest(str(rest[0]), FIELDS[name])}")

    def test(self, values: Mapping[str, object]) -> bool | None:
        """Say whether the condition holds, or return None if it cannot be evaluated, as when `values` lacks one."""
        try:
            value = self._program.eval(data=values).value()
        except RuntimeError:
            return None
        return value if isinstance(value, bool) else None

    def value(self, values: Mapping[str, object]) -> Json:
        """Return what the expression gives, or None if it cannot be evaluated."""
        try:
            result = self._program.eval(data=values)
            return None if result.type() == cel.Type.ERROR else result.plain_value()
        except RuntimeError:
            return None


@functools.cache
def _environment(variables: tuple[str, ...]) -> "cel.Env":
    types = {name: cel.Type.TIMESTAMP if name == "now" else cel.Type.DYN for name in variables}
    return cel.NewEnv(config=cel.NewEnvConfigFromYaml(EXTENSIONS), variables=types)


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


def _paths(text: str, variables: Collection[str]) -> Iterator[ValuePath]:
    for match in PATH.finditer(text):
        name, steps = match[1], match[2]
        if name in variables:
            yield name, *(_step(*groups) for groups in STEP.findall(steps))


def _step(field: str, index: str, quoted_key: str) -> str | int:
    """Return the step that `.field`, `[0]` or `["key"]` takes. Only one of the three is given."""
    if index:
        return int(index)
    return field or quoted_key.lstrip("rR")[1:-1]
