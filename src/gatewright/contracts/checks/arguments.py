"""Whether every call fits its tool's JSON Schema, from the contract, the case or the run, in that order."""

import functools
from typing import TYPE_CHECKING

import msgspec

from gatewright.contracts.checks.base import PASS, Check, CheckResult, Scope, step_and_tool, worst
from gatewright.contracts.facts import Facts
from gatewright.runs import Call, Json
from gatewright.runs.messages import flat_definition

if TYPE_CHECKING:
    from jsonschema_rs import Validator


class ValidArgumentsCheck(Check):
    syntax = bool
    needs = ("calls",)

    def __init__(self, value: bool, scope: Scope) -> None:
        if not value:
            raise scope.error("`valid_arguments: false` checks nothing. Make it true, or remove the clause.")
        self.schemas = {name: tool.parameters for name, tool in (scope.contract_tools or {}).items()}
        for name, schema in self.schemas.items():
            if schema is not None and _validator(msgspec.json.encode(schema)) is None:
                raise scope.file.error("This is not a valid, self-contained JSON Schema.", "tools", name, "parameters")

    def check(self, facts: Facts) -> CheckResult:
        definitions = list(facts.run.tool_definitions or ())
        if facts.case:
            definitions += facts.case.tool_definitions or ()
        defined = {str(tool.get("name")): tool.get("parameters") for tool in map(flat_definition, definitions)}
        results = [self._check_call(call, defined, facts) for call in facts.calls if call.type == "function"]
        return worst(results, PASS)

    def _check_call(self, call: Call, defined: dict[str, Json], facts: Facts) -> CheckResult:
        """Check one call. `defined` holds the schemas that the case and the run give, by tool."""
        if defined and call.name not in defined and call.name not in self.schemas:
            return CheckResult("fail", f"{step_and_tool(call)}: the agent has no such tool.", call=call)
        schema = self.schemas.get(call.name)
        if schema is None:
            schema = defined.get(call.name)
        validator = None if schema is None else _validator(msgspec.json.encode(schema))
        if validator is None:
            message = f"{step_and_tool(call)}: it has no usable schema. Give the tool `parameters`."
            return CheckResult("unknown", message, call=call)
        if call.args is None or isinstance(call.args, str):
            return CheckResult("unknown", f"{step_and_tool(call)}: its arguments are missing or unreadable.", call=call)
        for error in validator.iter_errors(call.args):
            path = ["args", *map(str, error.instance_path)]
            evidence = f"{'.'.join(path)} = {facts.quote(error.instance, path[-1])}"
            return CheckResult("fail", f"{step_and_tool(call)}: {facts.mask(error.message)}.", evidence, call)
        return PASS


@functools.lru_cache(maxsize=1024)
def _validator(schema: bytes) -> "Validator | None":
    """Compile a schema, or return None if it is invalid. No reference in it is fetched."""
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(msgspec.json.decode(schema), mask="the value", offline=True)
    except (ValueError, jsonschema_rs.ReferencingError):
        return None
