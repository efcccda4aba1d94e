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
from gatewright.judges.questions import INSTRUCTIONS, MAX_RAW_LENGTH, Evaluator, Question, chat_request, read_answer
from gatewright.judges.rubrics import Rubric
from gatewright.runs import Evidence, digest
from gatewright.store import Store, keys

TIMEOUT = 180


class Panel:
    """The two kinds of judge: a model that applies a `Rubric`, and Foundry, which runs an `Evaluator`."""

    def __init__(self, judge: ModelSettings | None, foundry: FoundrySettings, cache: Store, concurrency: int) -> None:
        if judge is None:
            raise SetupError("The contract has a judged clause, and no judge is set. Set `judge` in gatewright.yaml.")
        self._settings = judge
        self._foundry = foundry
        self._cache = cache
        self._concurrency = concurrency
        self.versions: dict[type, str | None] = {}
        """The model that answers for each kind of judge, with its version, or None if it would not say."""
        self.reports: list[str] = []
        """Links to Foundry's reports."""

    def fingerprint(self, judge: Rubric | Evaluator, *, with_version: bool = True) -> str:
        """Hash the rubric, model version, parameters and prompt. The version is known once that kind has been asked."""
        version = self.versions.get(type(judge)) if with_version else None
        return digest([judge, version, self._settings.model, self._settings.parameters, INSTRUCTIONS])

    async def answer(self, questions: Sequence[Question], kinds: set[type]) -> list[Evidence]:
        """Return an answer to each question. The version of each of `kinds` is learnt even if it has no question."""
        answers: dict[str, Evidence] = {}
        if Rubric in kinds:
            async with self.model() as model:
                await self._ask_model(model, questions, answers)
        if Evaluator in kinds:
            async with Evaluations(self._foundry, self._settings.model, self.reports) as evaluations:
                await self._ask_foundry(evaluations, questions, answers)
        return [answers[self._cache_key(question)] for question in questions]

    def model(self) -> ChatClient:
        """Return a client for the judge's model. One with no `url` is a deployment of the Foundry project, if set."""
        url = self._settings.url or self._foundry.endpoint
        return ChatClient(msgspec.structs.replace(self._settings, url=url), timeout=TIMEOUT)

    async def _ask_model(self, model: ChatClient, questions: Sequence[Question], answers: dict[str, Evidence]) -> None:
        """Add the answer to each rubric's question to `answers`, by cache key."""
        if Rubric not in self.versions:
            self.versions[Rubric] = await retry_once(lambda: _version(model), lambda version: version is None)
        waiting = iter(self._answer_from_cache(questions, Rubric, answers).items())

        async def work() -> None:
            for key, question in waiting:
                answers[key] = await retry_once(partial(_ask, model, question), lambda answer: answer.error is not None)
                self._store(key, answers[key], Rubric)

        await asyncio.gather(*(work() for _ in range(self._concurrency)))

    async def _ask_foundry(
        self, evaluations: Evaluations, questions: Sequence[Question], answers: dict[str, Evidence]
    ) -> None:
        """Add the answer to each evaluator's question to `answers`, by cache key."""
        if Evaluator not in self.versions:
            self.versions[Evaluator] = await evaluations.model_version()
        waiting = self._answer_from_cache(questions, Evaluator, answers)
        for key, answer in zip(waiting, await evaluations.answer(list(waiting.values())), strict=True):
            answers[key] = answer
            self._store(key, answer, Evaluator)

    def _cache_key(self, question: Question) -> str:
        asked = [self.fingerprint(question.judge), self._settings.url, question.material, question.again]
        return f"{keys.JUDGE_ANSWERS}/{digest(asked)}"

    def _answer_from_cache(
        self, questions: Sequence[Question], kind: type, answers: dict[str, Evidence]
    ) -> dict[str, Question]:
        """Add one kind's cached answers to `answers`, and return its questions that are left, by cache key."""
        wanted = {self._cache_key(question): question for question in questions if isinstance(question.judge, kind)}
        if self.versions[kind]:
            for key in wanted:
                if data := self._cache.get(key):
                    answers[key] = msgspec.json.decode(data, type=Evidence)
        return {key: question for key, question in wanted.items() if key not in answers}

    def _store(self, key: str, answer: Evidence, kind: type) -> None:
        """Cache an answer, unless it is an error or comes from a model whose version is not known."""
        if self.versions[kind] and answer.error is None:
            self._cache.create(key, msgspec.json.encode(answer))


async def _version(model: ChatClient) -> str | None:
    with suppress(RequestFailed):
        return await model.version()
    return None


async def _ask(model: ChatClient, question: Question) -> Evidence:
    assert isinstance(question.judge, Rubric)
    messages, response_format = chat_request(question.judge, question.material)
    try:
        answer = await model.chat(messages, response_format=response_format)
    except RequestFailed as error:
        return Evidence(error=str(error))
    if answer.finish_reason in ("content_filter", "length"):
        return Evidence(
            error=f"The judge's answer was stopped ({answer.finish_reason}).", raw=answer.text[:MAX_RAW_LENGTH]
        )
    return read_answer(answer.text, question.judge)
