"""The user's own function as a check: `check(run, case)`, or Foundry's `grade(sample, item)`."""

import inspect
import math
from numbers import Real

from msgspec import Struct

from gatewright.contracts.checks.base import ANY_CASE_FIELD, NOT_APPLICABLE, PASS, Check, CheckResult, Scope, Text
from gatewright.contracts.facts import Facts
from gatewright.contracts.scrubbed import ScrubbedValueError, Unreadable, with_scrubbed_replaced
from gatewright.errors import InputError
from gatewright.runs import JsonObject, case_to_row, to_openai
from gatewright.user_code.loader import source_digests


class PythonSyntax(Struct, forbid_unknown_fields=True):
    function: Text
    threshold: float = 0.5
    """The least score that passes, where the function returns a number."""


class PythonCheck(Check):
    syntax = Text | PythonSyntax

    def __init__(self, value: str | PythonSyntax, scope: Scope) -> None:
        value = PythonSyntax(value) if isinstance(value, str) else value
        self.name = value.function
        self.threshold = value.threshold
        try:
            self.function = scope.code.load_function(value.function, scope.folder)
        except InputError as error:
            raise scope.error(str(error)) from None
        parameters = list(inspect.signature(self.function).parameters)
        if not parameters or inspect.iscoroutinefunction(self.function):
            raise scope.error("Write it as `def check(run, case)` or `def grade(sample, item)`, without `async`.")
        self.is_grader = parameters[:2] == ["sample", "item"]
        self.parameter_count = len(parameters)
        scope.digests += sorted(source_digests(self.function).values())
        scope.case_fields.add(ANY_CASE_FIELD)

    def check(self, facts: Facts) -> CheckResult:
        arguments = _sample_and_item(facts) if self.is_grader else (facts.run, facts.case)[: self.parameter_count]
        try:
            answer = self.function(*with_scrubbed_replaced(arguments, Unreadable()))
        except ScrubbedValueError:
            return CheckResult("unknown", f"{self.name} read a value that was scrubbed before it was exported.")
        except AssertionError as error:
            return CheckResult("fail", facts.mask(str(error)) or f"An assertion in {self.name} failed.")
        except (Exception, SystemExit) as error:
            return CheckResult("unknown", f"{self.name} raised {type(error).__name__}.")
        verdict, reason = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, None)
        return self._result(verdict, facts.mask(str(reason)) if reason else None)

    def _result(self, verdict: object, reason: str | None) -> CheckResult:
        if isinstance(verdict, bool):
            return PASS if verdict else CheckResult("fail", reason or f"{self.name} returned false.")
        if isinstance(verdict, Real) and math.isfinite(verdict):
            score = float(verdict)
            if score >= self.threshold:
                return CheckResult("pass", score=score)
            message = reason or f"{self.name} scored under {self.threshold}."
            return CheckResult("fail", message, f"score = {score:g}", score=score)
        if verdict == "not_applicable":
            return NOT_APPLICABLE
        return CheckResult("unknown", reason or f"{self.name} returned no verdict.")


def _sample_and_item(facts: Facts) -> tuple[JsonObject, JsonObject]:
    """Return a grader's arguments. Both hold the output: Foundry's graders read `item`, and OpenAI's `sample`."""
    run = facts.run
    sample: JsonObject = {"output_text": run.reply}
    if facts.has("calls"):
        sample["output_items"] = to_openai([message for message in run.messages if message.role == "assistant"])
        sample["tool_calls"] = [{"type": "tool_call", "name": c.name, "arguments": c.args} for c in facts.calls]
    row = case_to_row(facts.case) if facts.case else {}
    return sample, row | {"query": run.query, "response": run.reply} | sample | {"sample": sample}
