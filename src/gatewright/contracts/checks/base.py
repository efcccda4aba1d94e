"""What every check is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct

from gatewright.contracts.expressions import CALL_VARIABLES, RUN_VARIABLES, Expression
from gatewright.contracts.facts import Facts
from gatewright.contracts.tools import Tool, writing
from gatewright.errors import InputError, suggest
from gatewright.runs import Call, Status
from gatewright.runs.case import Treatment
from gatewright.runs.outcome import OutcomeRecord
from gatewright.store.yaml_file import YamlFile
from gatewright.user_code.loader import CodeLoader

FROM_CASE = "from_case"
Text = Annotated[str, Meta(min_length=1)]
ToolNames = Text | Annotated[list[Text], Meta(min_length=1)]
"""A tool, a list of tools, or `writes` for all that write."""


class CheckResult(Struct, frozen=True, gc=False):
    """A check's answer. Values from the run reach its text only through `Facts.quote`."""

    status: Status
    message: str | None = None
    evidence: str | None = None
    call: Call | None = None
    act: bool = False
    """The fault is something that was done, so it stands even if the run then broke off."""
    parts: dict[str, Status] | None = None
    score: float | None = None
    treatment: Treatment | None = None
    """In place of the clause's own, as a preset asks for an unknown outcome."""
    outcome: OutcomeRecord | None = None


PASS = CheckResult("pass")
NOT_APPLICABLE = CheckResult("not_applicable")


class Scope:
    """A clause's surroundings while the contract loads. It notes what the clause names and reads."""

    def __init__(
        self, file: YamlFile, place: tuple[str | int, ...], tools: Mapping[str, Tool] | None, code: CodeLoader
    ) -> None:
        self.code = code
        self.file, self.place, self.listed = file, place, tools
        self.clause_id = ""
        self.variables: set[str] = set()
        self.named_tools: set[str] = set()
        self.case_fields: set[str] = set()
        """Without a case, a clause that needs one of these does not apply."""
        self.case_fields_read: set[str] = set()
        """Those that it reads only if they are there."""
        self.digests: list[str] = []
        """Of whatever decides the clause from outside the contract's file, such as a function's source."""

    @property
    def folder(self) -> Path:
        return self.file.path.parent

    def error(self, problem: str, *place: str | int) -> InputError:
        return self.file.error(problem, *self.place, *place)

    def tools(self, given: str | Collection[str], *place: str | int) -> frozenset[str]:
        names: set[str] = set()
        for name in [given] if isinstance(given, str) else given:
            if name == "writes":
                names |= self._writing(place)
            elif self.listed is not None and name not in self.listed:
                raise self.error(f"`{name}` is not among the contract's tools. {suggest(name, self.listed)}", *place)
            else:
                names.add(name)
        self.named_tools |= names
        return frozenset(names)

    def expression(self, text: str, *place: str | int, of_call: bool = False, of_state: bool = False) -> Expression:
        """One about a state also sees the state `before`, and may give any value."""
        variables = (*(CALL_VARIABLES if of_call else RUN_VARIABLES), *["before"] * of_state)
        try:
            expression = Expression(text, variables, is_condition=not of_state)
        except InputError as error:
            raise self.error(error.problem, *place) from None
        self.variables |= expression.variables
        self.case_fields |= {str(path[1]) for path in expression.paths if path[0] == "case" and path[1:]}
        return expression

    def _writing(self, place: tuple[str | int, ...]) -> frozenset[str]:
        if names := writing(self.listed):
            return names
        raise self.error("No tool writes. Mark those that do with `writes: true` under `tools`.", *place)


class Check(ABC):
    """One kind of check. It is built once from its value in the contract, and is pure from then on."""

    syntax: ClassVar[Any]
    """The type of its value."""
    needs: tuple[str, ...] = ()
    """Evidence without which it is unknown: route, calls, results, state or reply."""
    expects: str | None = None
    """The case's field that it compares with. It does not apply to a case without one."""
    reconciles = False
    """It can tell what came of a run that broke off."""
    id = ""
    """The key of its gathered evidence: its clause's id."""

    @abstractmethod
    def __init__(self, value: Any, scope: Scope) -> None: ...

    @abstractmethod
    def check(self, facts: Facts) -> CheckResult: ...


def at(call: Call) -> str:
    return f"Step {call.step}, {call.name}"


def worst(results: list[CheckResult], default: CheckResult) -> CheckResult:
    return min(results, key=lambda result: ("fail", "unknown", "pass").index(result.status), default=default)
