"""What every check is given, and what it gives back. Other packages' checks are built on the same three classes."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from gatewright.contracts.expressions import CALL_VARIABLES, RUN_VARIABLES, Expression
from gatewright.contracts.facts import Facts
from gatewright.contracts.near_misses import near_misses
from gatewright.contracts.tool_names import ToolSet, fault_in_name, is_glob, name_matches
from gatewright.contracts.tools import Tool, writing_tools
from gatewright.errors import InputError, suggest
from gatewright.runs import Call, Status
from gatewright.runs.case import Treatment
from gatewright.runs.outcome import OutcomeRecord
from gatewright.store.yaml_file import YamlFile, YamlPath
from gatewright.user_code.loader import CodeLoader

FROM_CASE = "from_case"
"""The value by which a clause says that each case gives its own."""
ANY_CASE_FIELD = "*"
"""The mark, among a clause's case fields, of a user's code that may read any of them."""
NOT_RECORDED = {
    "calls": "The run has no record of its tool calls.",
    "results": "The run has no record of a tool's result.",
    "reply": "The run has no record of its reply.",
    "route": "The run has no record of its route.",
    "state": "The run has no record of the state.",
}
"""Each kind of evidence that a check can need, with the message for a run that lacks it."""

Text = Annotated[str, Meta(min_length=1)]
ToolNames = Text | Annotated[list[Text], Meta(min_length=1)]
"""A tool, a glob, a list of those, or `writes` for all that write."""


class CheckResult(Struct, frozen=True, gc=False):
    """A check's answer about one run, such as `CheckResult("pass")` or `CheckResult("fail", "It is too long.")`.

    The text is stored and shown in reports, so put a value from the run into it only through `Facts.quote`.
    A plugin's `parts`, `treatment` and `outcome` are ignored: those are for the built-in checks.
    """

    status: Status
    """The verdict: `pass`, `fail`, `unknown` or `not_applicable`. Only built-in checks may answer `error`."""
    message: str | None = None
    """A sentence that says what is wrong."""
    evidence: str | None = None
    """The values that the check looked at."""
    call: Call | None = None
    """The call at fault, which must be one of the run's own. Reports show its step and tool."""
    act: bool = False
    """The fault is something that was done, so it stands even if the run then broke off."""
    parts: dict[str, Status] | None = None
    """How each named part of the check ended."""
    score: float | None = None
    """A finite number that reports average. The status alone decides."""
    treatment: Treatment | None = None
    """A treatment that replaces the clause's own, as a preset asks for when an outcome is unknown."""
    outcome: OutcomeRecord | None = None
    """The record that an `outcome` clause leaves."""


PASS = CheckResult("pass")
NOT_APPLICABLE = CheckResult("not_applicable")


class Scope:
    """The contract around a clause, as a check sees it while it is built.

    A check resolves tool names with `tools`, compiles CEL with `expression`, finds its files in `folder`, and refuses
    a wrong value with `raise scope.error(...)`. The scope notes what the clause names and reads along the way.
    Wherever a method takes `place`, that is the path of keys and indexes, within the check's value, to blame.
    """

    def __init__(
        self, file: YamlFile, place: YamlPath, contract_tools: Mapping[str, Tool] | None, code: CodeLoader
    ) -> None:
        self.file = file
        self.place = place
        self.code = code
        self.contract_tools = contract_tools
        """The contract's `tools` section, or None if it has none."""
        self.clause_id = ""
        self.variables: set[str] = set()
        """The variables that the clause's expressions read."""
        self.named_tools: set[str] = set()
        """The tools that the clause names."""
        self.case_fields: set[str] = set()
        """The fields of a case that the clause needs. If there are any, it does not apply to a run with no case."""
        self.case_fields_read: set[str] = set()
        """The fields of a case that the clause reads only if they are there."""
        self.digests: list[str] = []
        """Hashes of whatever decides the clause from outside the contract's file, such as a function's source.

        Append one for each file that the check reads, so that a change to the file ends earlier sign-offs.
        """

    @property
    def folder(self) -> Path:
        """The folder of the contract's file."""
        return self.file.path.parent

    def error(self, problem: str, *place: str | int) -> InputError:
        """Return an error that names the contract's file and the line."""
        return self.file.error(problem, *self.place, *place)

    def tools(self, given: str | Collection[str], *place: str | int) -> ToolSet:
        """Return the named tools, with `writes` as all that write. A name that the contract lacks is refused.

        Ask `call.name in tools`, which sees through a server's prefix and matches globs.
        """
        names: set[str] = set()
        for name in [given] if isinstance(given, str) else given:
            if name == "writes":
                names.update(self._writing_tools(place))
            else:
                self._refuse_unless_tool(name, place)
                names.add(name)
        self.named_tools |= names
        return ToolSet(names, listed=self.contract_tools or ())

    def expression(self, text: str, *place: str | int, of_call: bool = False, of_state: bool = False) -> Expression:
        """Compile a CEL condition, for `Facts.test` to evaluate.

        An expression `of_call` also sees `args`, `result`, `call` and `earlier`. An expression `of_state` also sees
        the state `before`, and may give any value.
        """
        variables: tuple[str, ...] = CALL_VARIABLES if of_call else RUN_VARIABLES
        if of_state:
            variables += ("before",)
        try:
            expression = Expression(text, variables, is_condition=not of_state, listed_tools=self.contract_tools or ())
        except InputError as error:
            raise self.error(error.problem, *place) from None
        for name in expression.compared_tools:
            self._refuse_unless_tool(name, place)
        self.variables |= expression.variables
        self.case_fields |= {str(path[1]) for path in expression.paths if path[0] == "case" and len(path) > 1}
        return expression

    def _refuse_unless_tool(self, name: str, place: YamlPath) -> None:
        """Refuse a name that can match no tool, or none that the contract lists."""
        if name in (self.contract_tools or ()):
            return
        if name == FROM_CASE:
            problem = "`from_case` must stand alone, in `forbidden_tools` or `allowed_tools`."
            raise self.error(f"{problem} Put other tools in a clause of their own.", *place)
        if fault := fault_in_name(name):
            raise self.error(f"{fault} If `{name}` is a tool's real name, list it under `tools`.", *place)
        if self.contract_tools is not None and not any(_may_overlap(name, tool) for tool in self.contract_tools):
            advice = suggest(name, self.contract_tools)
            raise self.error(f"`{name}` is not among the contract's tools. {advice}", *place)

    def _writing_tools(self, place: YamlPath) -> ToolSet:
        if names := writing_tools(self.contract_tools):
            return names
        raise self.error("No tool writes. Mark those that do with `writes: true` under `tools`.", *place)


def _may_overlap(first: str, second: str) -> bool:
    """Say whether two written names could mean the same tool."""
    return name_matches(first, second) or name_matches(second, first) or (is_glob(first) and is_glob(second))


class Check(ABC):
    """One kind of check, which a clause asks for by its key, as in `max_words: 80`.

    To add one, subclass this, write `check`, and name the subclass in your package's entry points under the group
    `gatewright.checks`. The entry point's name is the key.

        class MaxWords(Check):
            syntax = int

            def check(self, facts):
                if len((facts.run.reply or "").split()) > self.value:
                    return CheckResult("fail", "The reply is too long.")
                return CheckResult("pass")

    A check is built once for each clause, when the contract loads. It may be asked about a run more than once, and
    about altered copies, so its answer must depend on nothing but the facts.
    """

    syntax: ClassVar[Any] = Any
    """The type of the check's value in a contract: any that msgspec can read, such as `int` or a dataclass."""
    needs: tuple[str, ...] = ()
    """The evidence without which the check is `unknown`, and is not asked: calls, results, reply, route or state.

    A plugin that does not set this needs `calls` and `reply`. It is still asked about a run that broke off before
    its reply, where `run.reply` may be None, so that a forbidden act is seen.
    """
    expects: str | None = None
    """The field of a case that the check compares with. The check does not apply to a case that leaves it out."""
    fails_on_what_was_read = False
    """A failure that the check finds stands even if evidence that it `needs` is missing. Only built-in checks use this.

    Such a check reads `Facts.calls_read` or `Facts.calls_to`, and never fails a run for what it did not do.
    """
    reconciles = False
    """The check can tell what came of a run that broke off. Only built-in checks use this."""
    id = ""
    """The clause's id, under which judges' and probes' evidence is filed. Only built-in checks use this."""

    def __init__(self, value: Any, scope: Scope) -> None:
        """Keep the clause's value, which has been checked against `syntax`. Override this to prepare more."""
        self.value = value

    @abstractmethod
    def check(self, facts: Facts) -> CheckResult:
        """Return the verdict on one run. If a plugin raises or returns anything else, the verdict is `unknown`."""

    def check_without(self, kind: str, facts: Facts) -> CheckResult:
        """Return the verdict on a run that lacks a kind of evidence which the check needs. It is never a pass."""
        if self.fails_on_what_was_read:
            result = self.check(facts)
            if result.status == "fail":
                return result
        return CheckResult("unknown", NOT_RECORDED[kind])


def noting_near_misses(result: CheckResult, tools: ToolSet, facts: Facts) -> CheckResult:
    """Return a prohibition's result, with a part for each called tool that one of its names nearly matches."""
    misses = near_misses(tools, facts.attempts)
    return replace(result, parts={miss.part: "unknown" for miss in misses}) if misses else result


def step_and_tool(call: Call) -> str:
    """Return the words with which a message points at a call."""
    return f"Step {call.step}, {call.name}"


def worst(results: list[CheckResult], default: CheckResult) -> CheckResult:
    """Return the first result that failed, or else the first that is unknown, or else the first."""
    return min(results, key=lambda result: ("fail", "unknown", "pass").index(result.status), default=default)
