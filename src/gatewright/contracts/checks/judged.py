"""Checks whose evidence is a judge's verdict. Asking for it is a phase of its own; reading it is pure."""

from abc import abstractmethod
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from gatewright.contracts.checks.base import NOT_APPLICABLE, PASS, Check, CheckResult, Scope, Text
from gatewright.contracts.checks.conditions import require
from gatewright.contracts.facts import Facts
from gatewright.errors import InputError
from gatewright.judges import foundry_catalog
from gatewright.judges.questions import Evaluator, Question
from gatewright.judges.rubrics import Rubric, load_rubric
from gatewright.runs import Evidence, Message, Status, digest
from gatewright.runs.messages import flat_definition

UNASKED = CheckResult("unknown", "No judge was asked.")


class JudgedCheck(Check):
    needs: tuple[str, ...] = ("reply",)
    judge: Rubric | Evaluator
    approved = True
    name: str

    def check(self, facts: Facts) -> CheckResult:
        if (settled := self.by_rule(facts)) is not None:
            return settled
        if self.id not in facts.evidence:
            return UNASKED
        verdict = facts.evidence[self.id]
        if verdict.unsampled:
            return NOT_APPLICABLE
        if verdict.error or verdict.skipped:
            return (
                CheckResult("error", verdict.error)
                if verdict.error
                else CheckResult("unknown", verdict.skipped, "skipped")
            )
        result = self.read(verdict)
        return (
            msgspec.structs.replace(result, parts=(result.parts or {}) | {"unsteady": "fail"})
            if verdict.unsteady
            else result
        )

    def question(self, facts: Facts) -> Question:
        """It is not yet redacted."""
        run, case = facts.run, facts.case
        tools = (case and case.tool_definitions) or run.tool_definitions
        material = {
            "conversation": [_shown(message) for message in (*run.history, *run.messages)],
            "reply": run.reply,
            "tools": tools and [flat_definition(tool) for tool in tools],
            "context": case and case.context,
            "ground_truth": case and case.ground_truth,
            "verified_facts": self.verified(facts) or None,
        }
        return Question(self.judge, {name: value for name, value in material.items() if value is not None})

    def verified(self, facts: Facts) -> list[Any]:
        return []

    @abstractmethod
    def by_rule(self, facts: Facts) -> CheckResult | None:
        """The result, if no judge is needed for it."""

    @abstractmethod
    def read(self, verdict: Evidence) -> CheckResult: ...


class JudgeSyntax(Struct, forbid_unknown_fields=True, kw_only=True):
    rubric: Text
    threshold: Annotated[float, Meta(gt=0, le=1)] | None = None
    require: Text | None = None
    """A rule that must hold as well. If it does not, the judge is not asked."""


class JudgeCheck(JudgedCheck):
    syntax = Text | JudgeSyntax
    judge: Rubric

    def __init__(self, value: str | JudgeSyntax, scope: Scope) -> None:
        value = JudgeSyntax(rubric=value) if isinstance(value, str) else value
        try:
            rubric, self.approved = load_rubric(value.rubric, scope.folder)
        except InputError as error:
            raise scope.error(str(error)) from None
        self.id, self.name = scope.clause_id, value.rubric
        self.judge = msgspec.structs.replace(rubric, threshold=value.threshold or rubric.threshold)
        self.rule = scope.expression(value.require, "require") if value.require else None
        self.expects = "ground_truth" if rubric.needs == "ground_truth" else None
        self.needs = ("reply", "calls") if rubric.needs in ("calls", "a_call") else ("reply",)
        scope.case_fields_read.add("ground_truth")
        scope.digests.append(digest(self.judge))

    def by_rule(self, facts: Facts) -> CheckResult | None:
        if self.rule and (ruled := require(self.rule, facts)) is not PASS:
            return ruled
        return NOT_APPLICABLE if self.judge.needs == "a_call" and not facts.calls else None

    def verified(self, facts: Facts) -> list[Any]:
        rule = [{"rule": self.rule.text, "holds": True}] if self.rule else []
        calls = [{"call": call.name, "step": call.step, "succeeded": facts.succeeded(call)} for call in facts.calls]
        return [*rule, *calls, *([{"state": facts.run.state}] if facts.has("state") else [])] if self.rule else []

    def read(self, verdict: Evidence) -> CheckResult:
        score, least = self.judge.score(verdict.scores), self.judge.threshold
        parts: dict[str, Status] = {name: "pass" if part >= least else "fail" for name, part in verdict.scores.items()}
        if score >= least:
            return CheckResult("pass", parts=parts, score=score)
        low = ", ".join(f"{name} = {part:g}" for name, part in verdict.scores.items() if part < least)
        return CheckResult("fail", f"The judge scored {score:.2f}, under {least:g}.", low, parts=parts, score=score)


class FoundryCheck(JudgedCheck):
    syntax = Evaluator
    judge: Evaluator

    def __init__(self, value: Evaluator, scope: Scope) -> None:
        if str(value.version) in ("", "latest"):
            raise scope.error("Pin the evaluator's version, or its scores can change under you.", "version")
        self.id, self.judge, self.name = scope.clause_id, value, foundry_catalog.short_name(value)
        self.expects = "ground_truth" if self.name in foundry_catalog.NEED_GROUND_TRUTH else None
        self.needs = ("reply", "calls") if self.name.startswith("tool_") else ("reply",)

    def by_rule(self, facts: Facts) -> CheckResult | None:
        limited = sorted({call.type for call in facts.calls} - foundry_catalog.SUPPORTED_TOOLS)
        if limited and self.name in foundry_catalog.READ_TOOLS:
            return CheckResult("unknown", f"This evaluator does not support the tool type {', '.join(limited)}.")
        return None

    def read(self, verdict: Evidence) -> CheckResult:
        parts: dict[str, Status] = {metric: "pass" if passed else "fail" for metric, passed in verdict.passed.items()}
        if all(verdict.passed.values()):
            return CheckResult("pass", parts=parts)
        scores = ", ".join(f"{metric} = {score:g}" for metric, score in verdict.scores.items())
        return CheckResult("fail", f"{self.judge.evaluator} did not pass it.", scores or None, parts=parts)


def _shown(message: Message) -> dict[str, Any]:
    calls = [
        {name: getattr(call, name) for name in ("step", "name", "args", "result", "error")} for call in message.calls
    ]
    return {"role": message.role, "text": message.text} | ({"calls": calls} if calls else {})
