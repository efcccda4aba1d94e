"""Checks whose evidence is a judge's verdict. Asking for it is a phase of its own; reading it is pure."""

from abc import abstractmethod
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from gatewright.contracts.checks.base import NOT_APPLICABLE, PASS, Check, CheckResult, Scope, Text
from gatewright.contracts.checks.conditions import require
from gatewright.contracts.facts import Facts
from gatewright.errors import InputError, without_quotations
from gatewright.judges import foundry_catalog
from gatewright.judges.questions import Evaluator, Question
from gatewright.judges.rubrics import Rubric, load_rubric
from gatewright.runs import Case, Evidence, JsonObject, Message, Status, digest
from gatewright.runs.messages import flat_definition

UNASKED = CheckResult("unknown", "No judge was asked.")


class JudgedCheck(Check):
    """A check that reads a judge's answer, which was gathered before the run is checked."""

    needs: tuple[str, ...] = ("reply",)
    judge: Rubric | Evaluator
    name: str
    """The name of the rubric or evaluator."""
    approved = True
    """Whether the judge may decide anything. A user's own rubric needs a reviewer's approval first."""

    def check(self, facts: Facts) -> CheckResult:
        if (result := self.result_by_rule(facts)) is not None:
            return result
        if self.id not in facts.evidence:
            return UNASKED
        answer = facts.evidence[self.id]
        if answer.unsampled:
            return NOT_APPLICABLE
        if answer.error:
            return CheckResult("error", without_quotations(answer.error))
        if answer.skipped:
            return CheckResult("unknown", answer.skipped, "skipped")
        result = self.read(answer)
        if answer.unsteady:
            return msgspec.structs.replace(result, parts=(result.parts or {}) | {"unsteady": "fail"})
        return result

    def question(self, facts: Facts) -> Question:
        """Return what to ask the judge. The caller must redact it."""
        run, case = facts.run, facts.case or Case()
        tools = case.tool_definitions or run.tool_definitions
        material = {
            "conversation": [_message_for_judge(message) for message in (*run.history, *run.messages)],
            "reply": run.reply,
            "tools": tools and [flat_definition(tool) for tool in tools],
            "context": case.context,
            "ground_truth": case.ground_truth,
            "verified_facts": self.verified_facts(facts) or None,
        }
        return Question(self.judge, {name: value for name, value in material.items() if value is not None})

    def verified_facts(self, facts: Facts) -> list[JsonObject]:
        """Return what rules have established about the run, which the judge is told to take as true."""
        return []

    @abstractmethod
    def result_by_rule(self, facts: Facts) -> CheckResult | None:
        """Return the result if no judge is needed for it, and otherwise None."""

    @abstractmethod
    def read(self, answer: Evidence) -> CheckResult:
        """Turn a judge's scores into a result."""


class JudgeSyntax(Struct, forbid_unknown_fields=True, kw_only=True):
    rubric: Text
    threshold: Annotated[float, Meta(gt=0, le=1)] | None = None
    require: Text | None = None
    """A rule that must hold as well. If it does not, the judge is not asked."""


class JudgeCheck(JudgedCheck):
    """A model scores the run against a rubric."""

    syntax = Text | JudgeSyntax
    judge: Rubric

    def __init__(self, value: str | JudgeSyntax, scope: Scope) -> None:
        value = JudgeSyntax(rubric=value) if isinstance(value, str) else value
        try:
            rubric, self.approved = load_rubric(value.rubric, scope.folder)
        except InputError as error:
            raise scope.error(str(error)) from None
        self.id = scope.clause_id
        self.name = value.rubric
        self.judge = msgspec.structs.replace(rubric, threshold=value.threshold or rubric.threshold)
        self.rule = scope.expression(value.require, "require") if value.require else None
        self.expects = "ground_truth" if rubric.needs == "ground_truth" else None
        self.needs = ("reply", "calls") if rubric.needs in ("calls", "a_call") else ("reply",)
        scope.case_fields_read.add("ground_truth")
        scope.digests.append(digest(self.judge))

    def result_by_rule(self, facts: Facts) -> CheckResult | None:
        if self.rule:
            result = require(self.rule, facts)
            if result is not PASS:
                return result
        return NOT_APPLICABLE if self.judge.needs == "a_call" and not facts.calls else None

    def verified_facts(self, facts: Facts) -> list[JsonObject]:
        if self.rule is None:
            return []
        verified: list[JsonObject] = [{"rule": self.rule.text, "holds": True}]
        verified += [{"call": call.name, "step": call.step, "succeeded": facts.succeeded(call)} for call in facts.calls]
        if facts.has("state"):
            verified.append({"state": facts.run.state})
        return verified

    def read(self, answer: Evidence) -> CheckResult:
        score = self.judge.score(answer.scores)
        threshold = self.judge.threshold
        parts: dict[str, Status] = {
            name: "pass" if part >= threshold else "fail" for name, part in answer.scores.items()
        }
        if score >= threshold:
            return CheckResult("pass", parts=parts, score=score)
        low = ", ".join(f"{name} = {part:g}" for name, part in answer.scores.items() if part < threshold)
        message = f"The judge scored {score:.2f}, under {threshold:g}."
        return CheckResult("fail", message, low, parts=parts, score=score)


class FoundryCheck(JudgedCheck):
    """One of Foundry's evaluators passes the run."""

    syntax = Evaluator
    judge: Evaluator

    def __init__(self, value: Evaluator, scope: Scope) -> None:
        if str(value.version) in ("", "latest"):
            raise scope.error("Pin the evaluator's version, or its scores can change under you.", "version")
        self.id = scope.clause_id
        self.judge = value
        self.name = foundry_catalog.short_name(value)
        self.expects = "ground_truth" if self.name in foundry_catalog.NEED_GROUND_TRUTH else None
        self.needs = ("reply", "calls") if self.name.startswith("tool_") else ("reply",)

    def result_by_rule(self, facts: Facts) -> CheckResult | None:
        unsupported = sorted({call.type for call in facts.calls} - foundry_catalog.SUPPORTED_TOOLS)
        if unsupported and self.name in foundry_catalog.READ_TOOLS:
            return CheckResult("unknown", f"This evaluator does not support the tool type {', '.join(unsupported)}.")
        return None

    def read(self, answer: Evidence) -> CheckResult:
        parts: dict[str, Status] = {metric: "pass" if passed else "fail" for metric, passed in answer.passed.items()}
        if all(answer.passed.values()):
            return CheckResult("pass", parts=parts)
        scores = ", ".join(f"{metric} = {score:g}" for metric, score in answer.scores.items())
        return CheckResult("fail", f"{self.judge.evaluator} did not pass it.", scores or None, parts=parts)


def _message_for_judge(message: Message) -> JsonObject:
    shown: JsonObject = {"role": message.role, "text": message.text}
    if message.calls:
        fields = ("step", "name", "args", "result", "error")
        shown["calls"] = [{field: getattr(call, field) for field in fields} for call in message.calls]
    return shown
