"""Whether every call fits its tool's JSON Schema, from the contract, the case or the run, in that order."""

import functools
import re
from typing import TYPE_CHECKING

import msgspec

from gatewright.contracts.checks.base import PASS, Check, CheckResult, Scope, step_and_tool, worst
from gatewright.contracts.facts import Facts
from gatewright.contracts.odd_values import encodable
from gatewright.contracts.scrubbed import holds_scrubbed, with_scrubbed_replaced
from gatewright.contracts.tool_names import ByTool, ToolSet
from gatewright.runs import Call, Json
from gatewright.runs.messages import flat_definition

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

KEYWORDS_ON_SHAPE = {"required", "additionalProperties", "minItems", "maxItems", "minProperties", "maxProperties"}
"""The keywords of a schema that an object or list breaks whatever its scrubbed values were."""
PLAIN_KEY = re.compile(r"[A-Za-z_]{1,40}\d{0,3}|\d{1,4}")
STAND_INS: tuple[Json, ...] = (None, 0.5, "", [], {})
"""A value of each type. A schema that takes them all in a scrubbed value's place does not read that value."""


class ValidArgumentsCheck(Check):
    syntax = bool
    needs = ("calls",)
    fails_on_what_was_read = True

    def __init__(self, value: bool, scope: Scope) -> None:
        if not value:
            raise scope.error("`valid_arguments: false` checks nothing. Make it true, or remove the clause.")
        tools = scope.contract_tools or {}
        self.listed = ToolSet(tools)
        self.schemas = ByTool(
            {name: tool.parameters for name, tool in tools.items() if tool.parameters is not None}, tools
        )
        for name, schema in self.schemas.values.items():
            if _validator(msgspec.json.encode(schema)) is None:
                raise scope.file.error("This is not a valid, self-contained JSON Schema.", "tools", name, "parameters")

    def check(self, facts: Facts) -> CheckResult:
        definitions = list(facts.run.tool_definitions or ())
        if facts.case:
            definitions += facts.case.tool_definitions or ()
        defined = {str(tool.get("name")): tool.get("parameters") for tool in map(flat_definition, definitions)}
        results = [self._check_call(call, defined, facts) for call in facts.calls_read if call.type == "function"]
        return worst(results, PASS)

    def _check_call(self, call: Call, defined: dict[str, Json], facts: Facts) -> CheckResult:
        """Check one call. `defined` holds the schemas that the case and the run give, by tool."""
        defined_as = call.name if call.name in defined else next(iter(ToolSet(defined).matching(call.name)), None)
        if defined and defined_as is None and call.name not in self.listed:
            return CheckResult("fail", f"{step_and_tool(call)}: the agent has no such tool.", call=call)
        schema = next(iter(self.schemas.of(call.name)), defined.get(defined_as or call.name))
        validator = None if schema is None else _validator(msgspec.json.encode(schema))
        if validator is None:
            message = f"{step_and_tool(call)}: it has no usable schema. Give the tool `parameters`."
            return CheckResult("unknown", message, call=call)
        if call.args is None or isinstance(call.args, str):
            return CheckResult("unknown", f"{step_and_tool(call)}: its arguments are missing or unreadable.", call=call)
        return _check_arguments(call, validator, facts)


def _check_arguments(call: Call, validator: "Validator", facts: Facts) -> CheckResult:
    try:
        errors = list(validator.iter_errors(call.args))
    except ValueError:
        errors = list(validator.iter_errors(encodable(call.args)))
    for error in filter(_stands_despite_scrubbing, errors):
        path = ["args", *map(str, error.instance_path)]
        shown_path = ".".join(_shown_key(key, facts) for key in path)
        evidence = f"{shown_path} = {facts.quote(error.instance, path[-1])}"
        return CheckResult("fail", f"{step_and_tool(call)}: {_describe(error, facts)}.", evidence, call)
    if errors or _reads_scrubbed(validator, call.args):
        return CheckResult("unknown", f"{step_and_tool(call)}: an argument was scrubbed before export.", call=call)
    return PASS


def _describe(error: "ValidationError", facts: Facts) -> str:
    """Return what is wrong, safe to store. The validator masks values in its messages, but not the agent's keys."""
    unexpected = getattr(error.kind, "unexpected", None)
    if unexpected is not None:
        return f"the schema does not allow {facts.quote(unexpected)}"
    if error.kind.name == "propertyNames":
        return "the schema does not allow the name of one of its keys"
    return facts.mask(error.message)


def _shown_key(key: str, facts: Facts) -> str:
    """Return a key as a path may show it. The agent may have put anything into one that is not a plain name."""
    return key if PLAIN_KEY.fullmatch(key) else facts.quote(key)


def _stands_despite_scrubbing(error: "ValidationError") -> bool:
    return not holds_scrubbed(error.instance) or not KEYWORDS_ON_SHAPE.isdisjoint(error.schema_path[-1:])


def _reads_scrubbed(validator: "Validator", args: Json) -> bool:
    if not holds_scrubbed(args):
        return False
    return not all(validator.is_valid(with_scrubbed_replaced(encodable(args), value)) for value in STAND_INS)


@functools.lru_cache(maxsize=1024)
def _validator(schema: bytes) -> "Validator | None":
    """Compile a schema, or return None if it is invalid. No reference in it is fetched."""
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(msgspec.json.decode(schema), mask="the value", offline=True)
    except (ValueError, jsonschema_rs.ReferencingError):
        return None
