"""The contract file. Whatever is wrong in it is refused when it loads, with the line."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from gatewright.contracts.checks import CHECKS
from gatewright.contracts.checks.base import Check, Scope, Text
from gatewright.contracts.expressions import Expression
from gatewright.contracts.tools import Tool, writing
from gatewright.errors import InputError
from gatewright.runs import digest
from gatewright.runs.case import DEFAULT_TREATMENT, Class, Treatment
from gatewright.store.yaml_file import YamlFile
from gatewright.user_code.loader import CodeLoader

Share = Annotated[float, Meta(ge=0, le=1)]


class _ClauseHead(Struct, forbid_unknown_fields=True, kw_only=True):
    id: Text | int
    consequence: Class = msgspec.field(name="class")
    when: Text | None = None
    says: str | None = None
    dimension: str | None = None
    evidence: str | list[str] | None = None
    treatment: Treatment | None = None


ClauseSyntax: Any = msgspec.defstruct(
    "ClauseSyntax",
    [(key, check.syntax | UnsetType, UNSET) for key, check in CHECKS.items()],
    bases=(_ClauseHead,),
    kw_only=True,
)


class ContractSyntax(Struct, forbid_unknown_fields=True, kw_only=True):
    """A Gatewright contract."""

    id: Text
    version: int | float | str = 1
    owner: str | None = None
    description: str | None = None
    tolerance: Share = 0.02
    min_pass_rate: Share = 0.8
    tools: dict[str, Tool | None] | list[str] | None = None
    clauses: Annotated[list[ClauseSyntax], Meta(min_length=1)]


@dataclass(frozen=True, eq=False)
class Clause:
    id: str
    consequence: Class
    treatment: Treatment
    says: str | None
    dimension: str | None
    when: Expression | None
    kind: str
    """The check's key."""
    check: Check
    scope: Scope
    digest: str
    """Of what it checks and when, whatever its class and wording."""


@dataclass(frozen=True)
class Contract:
    id: str
    version: int | float | str
    owner: str | None
    tolerance: float
    min_pass_rate: float
    tools: dict[str, Tool] | None
    fails_when: dict[str, Expression]
    clauses: list[Clause]
    digest: str
    """Of its content, whatever its comments and layout."""

    @property
    def writing_tools(self) -> frozenset[str]:
        return writing(self.tools)

    @property
    def evaluators_digest(self) -> str:
        """Of the checks, and of all that decides them from outside the file."""
        return digest([[clause.kind, clause.scope.digests] for clause in self.clauses])


def load_contract(path: str | Path, code: CodeLoader | None = None) -> Contract:
    """Read and check a contract. `code` loads its Python checks and probes, and may have loaded an agent too."""
    code = code or CodeLoader()
    file = YamlFile(Path(path))
    syntax = file.convert(ContractSyntax)
    listed = dict.fromkeys(syntax.tools) if isinstance(syntax.tools, list) else syntax.tools
    tools = None if listed is None else {name: tool or Tool() for name, tool in listed.items()}
    clauses: dict[str, Clause] = {}
    for index, item in enumerate(syntax.clauses):
        if str(item.id) in clauses:
            raise file.error(f"Two clauses have the id `{item.id}`. Give each its own.", "clauses", index, "id")
        clauses[str(item.id)] = _clause(item, Scope(file, ("clauses", index), tools, code))
    return Contract(
        syntax.id,
        syntax.version,
        syntax.owner,
        syntax.tolerance,
        syntax.min_pass_rate,
        tools,
        {name: _failure(file, name, tool.fails_when) for name, tool in (tools or {}).items() if tool.fails_when},
        list(clauses.values()),
        digest(file.data),
    )


def contract_schema() -> dict[str, Any]:
    """The JSON Schema of the file, for editors."""
    schema = msgspec.json.schema(ContractSyntax)
    schema["$defs"]["ClauseSyntax"]["oneOf"] = [{"required": [key]} for key in CHECKS]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _clause(item: Any, scope: Scope) -> Clause:
    kinds = [key for key in CHECKS if getattr(item, key) is not UNSET]
    if len(kinds) != 1:
        found = f"{' and '.join(kinds)}. Split it" if kinds else f"none. Add one of: {', '.join(CHECKS)}"
        raise scope.error(f"A clause needs exactly one check, and `{item.id}` has {found}.")
    when = scope.expression(item.when, "when") if item.when else None
    scope.clause_id, scope.place = str(item.id), (*scope.place, kinds[0])
    check = CHECKS[kinds[0]](getattr(item, kinds[0]), scope)
    scope.case_fields |= {check.expects} if check.expects else set()
    treatment = item.treatment or DEFAULT_TREATMENT[item.consequence]
    terms = digest([kinds[0], item.when, getattr(item, kinds[0]), sorted(scope.named_tools), scope.digests])
    head = scope.clause_id, item.consequence, treatment, item.says, item.dimension
    return Clause(*head, when, kinds[0], check, scope, terms)


def _failure(file: YamlFile, tool: str, text: str) -> Expression:
    try:
        return Expression(text, ("args", "result"))
    except InputError as error:
        raise file.error(error.problem, "tools", tool, "fails_when") from None
