"""CEL expressions. One that cannot be evaluated is neither true nor false."""

import functools
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from cel_expr_python import cel

from gatewright.errors import InputError, suggest
from gatewright.runs import Usage

RUN_VARIABLES = ("query", "reply", "messages", "route", "calls", "case", "scores", "usage", "state", "now")
CALL_VARIABLES = (*RUN_VARIABLES, "args", "result", "call", "earlier")
FIELDS = {
    "call": ("name", "args", "result", "ok", "error", "step", "text", "user_said"),
    "usage": (*Usage.__struct_fields__, "total_tokens"),
}
BRIEF = 90
EXTENSIONS = "extensions: [{name: bindings}, {name: strings}, {name: lists}]"
STRING = r"""[rR]?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
STEP = re.compile(rf"\.(\w+)\b(?!\s*\()|\[(\d+)\]|\[({STRING})\]")
PATH = re.compile(rf"{STRING}|(?<![\w.])([A-Za-z_]\w*)((?:{STEP.pattern})*)")

ValuePath = tuple[str | int, ...]


class Expression:
    def __init__(self, text: str, variables: tuple[str, ...], *, is_condition: bool = True) -> None:
        self.text = " ".join(text.split())
        self.brief = self.text if len(self.text) <= BRIEF else f"{self.text[:BRIEF]}…"
        self.paths = list(dict.fromkeys(_paths(text, variables)))
        """What it reads, such as ("args", "amount")."""
        self.variables = frozenset(str(path[0]) for path in self.paths)
        self._program = _compile(text, variables, is_condition)
        for name, *rest in self.paths:
            if rest and name in FIELDS and rest[0] not in FIELDS[name]:
                raise InputError(f"`{name}` has no `{rest[0]}`. {suggest(str(rest[0]), FIELDS[name])}")

    def test(self, values: Mapping[str, Any]) -> bool | None:
        """True, false, or None if it cannot be evaluated. A variable that is not in `values` is not known."""
        try:
            value = self._program.eval(data=values).value()
        except RuntimeError:
            return None
        return value if isinstance(value, bool) else None

    def value(self, values: Mapping[str, Any]) -> Any:
        """What it gives, or None if it cannot be evaluated."""
        try:
            result = self._program.eval(data=values)
            return None if result.type() == cel.Type.ERROR else result.plain_value()
        except RuntimeError:
            return None


@functools.cache
def _environment(variables: tuple[str, ...]) -> Any:
    types = {name: cel.Type.TIMESTAMP if name == "now" else cel.Type.DYN for name in variables}
    return cel.NewEnv(config=cel.NewEnvConfigFromYaml(EXTENSIONS), variables=types)


def _compile(text: str, variables: tuple[str, ...], is_condition: bool) -> Any:
    try:
        program = _environment(variables).compile(text)
    except RuntimeError as error:
        raise InputError(_explain(str(error), variables)) from None
    if is_condition and program.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
        raise InputError(f"`{text}` is not a condition. Compare it with something, so that it is true or false.")
    return program


def _explain(error: str, variables: Collection[str]) -> str:
    if undeclared := re.search(r"undeclared reference to '(\w+)", error):
        name = undeclared[1]
        if name in CALL_VARIABLES:
            return f"`{name}` is known only inside `each_call` and `where`."
        return f"The expression uses `{name}`, which is no variable or function. {suggest(name, variables)}"
    problem = re.sub(r"^.*?<input>:\d+:(\d+): ", r"at column \1: ", error.partition("\n")[0])
    return f"The expression is not valid CEL, {problem}. CEL writes `&&`, `||`, `!` and `==`."


def _paths(text: str, variables: Collection[str]) -> Iterator[ValuePath]:
    for found in PATH.finditer(text):
        if found[1] in variables:
            steps = STEP.findall(found[2])
            yield found[1], *(name or (int(index) if index else key.lstrip("rR")[1:-1]) for name, index, key in steps)
