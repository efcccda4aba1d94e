"""The contract file. Whatever is wrong in it is refused when it loads, with the line."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from gatewright.contracts.checks import CHECKS
from gatewright.contracts.checks.base import Check, Scope
from gatewright.contracts.expressions import Expression
from gatewright.contracts.plugin import PluginCheck, check_plugins, load_check_class
from gatewright.contracts.slips import refuse_slips
from gatewright.contracts.syntax import BUILT_IN_KEYS, ClauseHead, contract_syntax
from gatewright.contracts.tool_names import ByTool, ToolSet
from gatewright.contracts.tools import Tool, writing_tools
from gatewright.errors import InputError
from gatewright.runs import Json, JsonObject, digest
from gatewright.runs.case import DEFAULT_TREATMENT, Class, Treatment
from gatewright.store.yaml_file import YamlFile
from gatewright.user_code.loader import CodeLoader
from gatewright.user_code.plugins import Plugin


@dataclass(frozen=True, eq=False)
class Clause:
    """One rule of a contract: a check, when it applies, and what a failure does to a decision."""

    id: str
    consequence: Class
    treatment: Treatment
    says: str | None
    dimension: str | None
    when: Expression | None
    kind: str
    """The check's key, such as `each_call`."""
    check: Check
    scope: Scope
    digest: str
    """A hash of what the clause checks and when. Its class and wording are left out."""


@dataclass(frozen=True)
class Contract:
    """A loaded contract, with its checks built and its expressions compiled."""

    id: str
    version: int | float | str
    owner: str | None
    tolerance: float
    min_pass_rate: float
    tools: dict[str, Tool] | None
    fails_when: ByTool[Expression]
    """The condition that marks a call as failed, for each tool that has one."""
    clauses: list[Clause]
    digest: str
    """A hash of the file's content. Comments and layout are left out."""

    @property
    def writing_tools(self) -> ToolSet:
        return writing_tools(self.tools)

    @property
    def evaluators_digest(self) -> str:
        """A hash of the kinds of check, and of all that decides them from outside the file."""
        return digest([[clause.kind, clause.scope.digests] for clause in self.clauses])


def load_contract(path: str | Path, code: CodeLoader | None = None) -> Contract:
    """Read and check a contract. `code` loads its Python checks and probes, and may have loaded an agent too."""
    code = code or CodeLoader()
    file = YamlFile(Path(path))
    refuse_slips(file)
    plugins = check_plugins() if _has_other_keys(file.data) else {}
    syntax = file.convert(contract_syntax(dict.fromkeys(plugins, Any)))
    tools = _tools_by_name(syntax.tools)
    clauses: dict[str, Clause] = {}
    for index, head in enumerate(syntax.clauses):
        if str(head.id) in clauses:
            raise file.error(f"Two clauses have the id `{head.id}`. Give each its own.", "clauses", index, "id")
        scope = Scope(file, ("clauses", index), tools, code)
        clauses[str(head.id)] = _build_clause(head, file.data["clauses"][index], scope, plugins)
    return Contract(
        id=syntax.id,
        version=syntax.version,
        owner=syntax.owner,
        tolerance=syntax.tolerance,
        min_pass_rate=syntax.min_pass_rate,
        tools=tools,
        fails_when=_failure_conditions(file, tools or {}),
        clauses=list(clauses.values()),
        digest=digest(file.data),
    )


def contract_schema() -> JsonObject:
    """Return the JSON Schema of a contract's file, for editors. It includes the installed plugins' checks."""
    plugin_syntaxes = {key: load_check_class(plugin).syntax for key, plugin in check_plugins().items()}
    schema = msgspec.json.schema(contract_syntax(plugin_syntaxes))

    def definition(reference: JsonObject) -> Json:
        return schema["$defs"][reference["$ref"].removeprefix("#/$defs/")]

    clause = definition(definition(schema)["properties"]["clauses"]["items"])
    clause["oneOf"] = [{"required": [key]} for key in (*CHECKS, *plugin_syntaxes)]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _has_other_keys(document: Json) -> bool:
    """Say whether a clause has a key that is not built in. The document has not been checked yet."""
    clauses = document.get("clauses") if isinstance(document, dict) else None
    if not isinstance(clauses, list):
        return False
    return any(isinstance(clause, dict) and clause.keys() - BUILT_IN_KEYS for clause in clauses)


def _tools_by_name(written: dict[str, Tool | None] | list[str] | None) -> dict[str, Tool] | None:
    if written is None:
        return None
    if isinstance(written, list):
        return {name: Tool() for name in written}
    return {name: tool or Tool() for name, tool in written.items()}


def _build_clause(head: ClauseHead, written: JsonObject, scope: Scope, plugins: Mapping[str, Plugin]) -> Clause:
    """Build one clause. `head` is the clause after conversion, and `written` is the same as the file has it."""
    kind = _check_key(head, written, scope, known=[*CHECKS, *plugins])
    when = scope.expression(head.when, "when") if head.when else None
    scope.clause_id = str(head.id)
    scope.place = (*scope.place, kind)
    check: Check
    if kind in plugins:
        value = written[kind]
        check = PluginCheck(value, scope, plugins[kind])
    else:
        value = getattr(head, kind)
        check = CHECKS[kind](value, scope)
    if check.expects:
        scope.case_fields.add(check.expects)
    return Clause(
        id=str(head.id),
        consequence=head.consequence,
        treatment=head.treatment or DEFAULT_TREATMENT[head.consequence],
        says=head.says,
        dimension=head.dimension,
        when=when,
        kind=kind,
        check=check,
        scope=scope,
        digest=digest([kind, head.when, value, sorted(scope.named_tools), scope.digests]),
    )


def _check_key(head: ClauseHead, written: JsonObject, scope: Scope, known: list[str]) -> str:
    """Return the key of the clause's one check."""
    keys = [key for key in known if key in written]
    if len(keys) == 1:
        return keys[0]
    problem = f"{' and '.join(keys)}. Split it" if keys else f"none. Add one of: {', '.join(known)}"
    raise scope.error(f"A clause needs exactly one check, and `{head.id}` has {problem}.")


def _failure_conditions(file: YamlFile, tools: Mapping[str, Tool]) -> ByTool[Expression]:
    conditions = {}
    for name, tool in tools.items():
        if tool.fails_when:
            try:
                conditions[name] = Expression(tool.fails_when, ("args", "result"))
            except InputError as error:
                raise file.error(error.problem, "tools", name, "fails_when") from None
    return ByTool(conditions, listed=tools)
