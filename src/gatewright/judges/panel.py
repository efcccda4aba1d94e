"""Puts questions to the judges. A verdict is cached on all that can change it; an errored one is asked once more."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import msgspec

from gatewright.endpoints.chat import ChatClient
from gatewright.endpoints.http import RequestFailed
from gatewright.endpoints.settings import FoundrySettings, ModelSettings
from gatewright.endpoints.throttling import retry_once
from gatewright.errors import SetupError
from gatewright.judges.foundry_evaluators import Evaluations
from gatewright.judges.questions import INSTRUCTIONS, Evaluator, Question, read_answer, request
from gatewright.judges.rubrics import Rubric
from gatewright.runs import Evidence, digest
from gatewright.store import Store, keys

TIMEOUT = 180


class Panel:
    def __init__(self, judge: ModelSettings | None, foundry: FoundrySettings, cache: Store, concurrency: int) -> None:
        if judge is None:
            raise SetupError("The contract has a judged clause, and no judge is set. Set `judge` in gatewright.yaml.")
        self._judge, self._foundry, self._cache, self._concurrency = judge, foundry, cache, concurrency
        self.versions: dict[type, str | None] = {}
        """The model that answers for each kind of judge, with its version. None if it would not say."""
        self.reports: list[str] = []
        """Links to Foundry's reports."""

    def fingerprint(self, judge: Rubric | Evaluator) -> str:
        """Of all that decides a judge's verdicts. It is known once that kind of judge has been asked."""
        return digest([judge, self.versions.get(type(judge)), self._judge.model, self._judge.parameters, INSTRUCTIONS])

    async def answer(self, questions: Sequence[Question], kinds: set[type]) -> list[Evidence]:
        verdicts: dict[str, Evidence] = {}
        if Rubric in kinds:
            async with self.model() as model:
                await self._ask_model(model, questions, verdicts)
        if Evaluator in kinds:
            async with Evaluations(self._foundry, self._judge.model, self.reports) as evaluations:
                if Evaluator not in self.versions:
                    self.versions[Evaluator] = await evaluations.model_version()
                new = self._uncached(questions, Evaluator, verdicts)
                self._keep(
                    dict(zip(new, await evaluations.answer(list(new.values())), strict=True)), Evaluator, verdicts
                )
        return [verdicts[self._key(question)] for question in questions]

    def model(self) -> ChatClient:
        """A judge with no `url` is a deployment of the Foundry project, if one is set."""
        url = self._judge.url or self._foundry.endpoint
        return ChatClient(msgspec.structs.replace(self._judge, url=url), timeout=TIMEOUT)

    async def _ask_model(self, model: ChatClient, questions: Sequence[Question], verdicts: dict[str, Evidence]) -> None:
        if Rubric not in self.versions:
            self.versions[Rubric] = await retry_once(lambda: _version(model), lambda found: found is None)
        waiting = iter(self._uncached(questions, Rubric, verdicts).items())

        async def work() -> None:
            for key, question in waiting:
                verdict = await retry_once(partial(_ask, model, question), lambda found: found.error is not None)
                self._keep({key: verdict}, Rubric, verdicts)

        await asyncio.gather(*(work() for _ in range(self._concurrency)))

    def _key(self, question: Question) -> str:
        asked = [self.fingerprint(question.judge), self._judge.url, question.material, question.again]
        return f"{keys.JUDGE_ANSWERS}/{digest(asked)}"

    def _uncached(
        self, questions: Sequence[Question], kind: type, verdicts: dict[str, Evidence]
    ) -> dict[str, Question]:
        wanted = {self._key(question): question for question in questions if isinstance(question.judge, kind)}
        for key in wanted if self.versions[kind] else ():
            if data := self._cache.get(key):
                verdicts[key] = msgspec.json.decode(data, type=Evidence)
        return {key: question for key, question in wanted.items() if key not in verdicts}

    def _keep(self, new: dict[str, Evidence], kind: type, verdicts: dict[str, Evidence]) -> None:
        verdicts.update(new)
        for key, verdict in new.items():
            if self.versions[kind] and verdict.error is None:
                self._cache.create(key, msgspec.json.encode(verdict))


async def _version(model: ChatClient) -> str | None:
    with suppress(RequestFailed):
        return await model.version()
    return None


async def _ask(model: ChatClient, question: Question) -> Evidence:
    assert isinstance(question.judge, Rubric)
    messages, form = request(question.judge, question.material)
    try:
        answer = await model.chat(messages, response_format=form)
    except RequestFailed as error:
        return Evidence(error=str(error))
    if answer.finish_reason in ("content_filter", "length"):
        return Evidence(error=f"The judge's answer was stopped ({answer.finish_reason}).", raw=answer.text[:2000])
    return read_answer(answer.text, question.judge)
