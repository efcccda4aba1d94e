"""A contract as it is written. These types check the file, and give its JSON Schema."""

from collections.abc import Mapping
from typing import Annotated, Any, cast

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from gatewright.contracts.checks import CHECKS
from gatewright.contracts.checks.base import Text
from gatewright.contracts.tools import Tool
from gatewright.runs.case import Class, Treatment

Share = Annotated[float, Meta(ge=0, le=1)]


class ClauseHead(Struct, forbid_unknown_fields=True, kw_only=True):
    """The keys that a clause has beside its check."""

    id: Text | int
    consequence: Class = msgspec.field(name="class")
    when: Text | None = None
    says: str | None = None
    dimension: str | None = None
    evidence: str | list[str] | None = None
    treatment: Treatment | None = None


class ContractSyntax(Struct, forbid_unknown_fields=True, kw_only=True):
    """A Gatewright contract."""

    id: Text
    version: int | float | str = 1
    owner: str | None = None
    description: str | None = None
    tolerance: Share = 0.02
    min_pass_rate: Share = 0.8
    tools: dict[str, Tool | None] | list[str] | None = None
    clauses: list[ClauseHead]
    """The clauses. `contract_syntax` gives their type a key for each kind of check."""


BUILT_IN_KEYS = frozenset({*ClauseHead.__struct_encode_fields__, *CHECKS})
"""The keys of a clause that no plugin can take."""


def contract_syntax(plugin_syntaxes: Mapping[str, Any]) -> type[ContractSyntax]:
    """Return the type of a contract whose clauses may use any built-in check, or a plugin's of the given syntax."""
    fields = [(key, check.syntax | UnsetType, UNSET) for key, check in CHECKS.items()]
    plugin_fields = [  # A plugin's key need not be a Python name.
        (f"plugin_{number}", syntax | UnsetType, msgspec.field(default=UNSET, name=key))
        for number, (key, syntax) in enumerate(plugin_syntaxes.items())
    ]
    clause: Any = msgspec.defstruct("ClauseSyntax", [*fields, *plugin_fields], bases=(ClauseHead,), kw_only=True)
    clauses: Any = Annotated[list[clause], Meta(min_length=1)]
    contract = msgspec.defstruct(
        "ContractSyntax",
        [("clauses", clauses)],
        bases=(ContractSyntax,),
        namespace={"__doc__": ContractSyntax.__doc__},
        kw_only=True,
    )
    return cast("type[ContractSyntax]", contract)
