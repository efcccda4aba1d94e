"""Foundry's evaluators, run on finished rows. Each result is classed here: the service's own counts mislead."""

import asyncio
import functools
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from gatewright.endpoints.foundry import Foundry, json_object
from gatewright.endpoints.http import RequestFailed
from gatewright.endpoints.service import Refused, shown_code
from gatewright.endpoints.settings import FoundrySettings
from gatewright.endpoints.throttling import retry_once
from gatewright.errors import SetupError
from gatewright.judges.foundry_catalog import NO_MODEL, PLAIN_TEXT, SEVERITY, short_name
from gatewright.judges.questions import Evaluator, Question
from gatewright.runs import Evidence, Json, JsonObject
from gatewright.runs.json_values import as_json, as_text

if TYPE_CHECKING:
    from openai.resources.evals import AsyncEvalsWithRawResponse

BATCH_SIZE = 500
PAGE_SIZE = 100
REQUEST_TIMEOUT = 120
DEFAULT_MAX_SEVERITY = 3
ENDED_STATUSES = ("completed", "failed", "canceled", "cancelled")

Rows = dict[str, JsonObject]
"""The rows of one batch by their ids. A row's id is its question's index."""


class _BatchKey(NamedTuple):
    """What the rows of one batch share."""

    evaluator: Evaluator
    columns: tuple[str, ...]
    number: int


class Evaluations(Foundry):
    """A client for a project's cloud evaluations. It adds the link to each one's report to `reports`."""

    def __init__(self, settings: FoundrySettings, deployment: str, reports: list[str]) -> None:
        super().__init__(settings, timeout=REQUEST_TIMEOUT)
        self._deployment = deployment
        self._reports = reports
        self._deadline = settings.deadline

    async def model_version(self) -> str | None:
        """Return the model behind the judge's deployment, with its version, or None if Foundry will not say."""
        with suppress(RequestFailed):
            deployment = await self.acall(lambda sdk: sdk.deployments.get(self._deployment))
            return f"{deployment.get('modelName')}-{deployment.get('modelVersion')}"
        return None

    async def answer(self, questions: Sequence[Question]) -> list[Evidence]:
        """Return a verdict for each question, in order. Only errored rows are sent again, and only once."""
        verdicts = [Evidence(error="It was not evaluated.") for _ in questions]

        async def evaluate_errored() -> bool:
            batches = _batches((index, question) for index, question in enumerate(questions) if verdicts[index].error)
            results = await asyncio.gather(*(self._evaluate(key.evaluator, rows) for key, rows in batches.items()))
            for verdicts_by_row in results:
                for row_id, verdict in verdicts_by_row.items():
                    verdicts[int(row_id)] = verdict
            return any(verdict.error for verdict in verdicts)

        await retry_once(evaluate_errored, errored=bool)
        return verdicts

    @functools.cached_property
    def _evals(self) -> "AsyncEvalsWithRawResponse":
        return self.openai_client().evals.with_raw_response

    async def _evaluate(self, evaluator: Evaluator, rows: Rows) -> dict[str, Evidence]:
        """Run an evaluator on one batch, and return each row's verdict."""
        try:
            eval_id = await self._create_eval(evaluator, sample_row=next(iter(rows.values())))
            run_id = await self._run_eval(eval_id, rows)
            items = await self._output_items(eval_id, run_id, max_items=2 * len(rows))
        except RequestFailed as error:
            return dict.fromkeys(rows, Evidence(error=str(error)))
        items_by_row = defaultdict(list)
        for item in items:
            sent: Json = item.get("datasource_item") or {}
            items_by_row[sent.get("item", sent).get("row_id")].append(item)
        return {row_id: _read_verdict(items_by_row[row_id], evaluator) for row_id in rows}

    async def _create_eval(self, evaluator: Evaluator, sample_row: JsonObject) -> str:
        """Define an evaluation of rows with the sample's columns, and return its id."""
        try:
            answer = await self._evals.create(
                name=f"gatewright {evaluator.evaluator}",
                data_source_config={
                    "type": "custom",
                    "include_sample_schema": False,
                    "item_schema": _row_schema(sample_row),
                },
                testing_criteria=[_criterion(evaluator, sample_row, self._deployment)],
            )
        except Refused as refusal:
            if refusal.status not in (400, 404):
                raise
            raise SetupError(f"{refusal} Check the evaluator {evaluator.evaluator} and its version.") from None
        return _id_of(json_object(answer))

    async def _run_eval(self, eval_id: str, rows: Rows) -> str:
        """Run an evaluation on the rows until it has completed, and return the run's id."""
        content = as_json([{"item": {"row_id": row_id, **row}} for row_id, row in rows.items()])
        answer = await self._evals.runs.create(
            eval_id,
            name="gatewright",
            metadata={"gatewright": os.urandom(8).hex()},
            data_source={"type": "jsonl", "source": {"type": "file_content", "content": content}},
        )
        started = json_object(answer)
        ended = await self._wait_for_end(eval_id, started)
        if ended["status"] != "completed":
            code = (ended.get("error") or {}).get("code")
            raise RequestFailed(f"Foundry's evaluation ended as {ended['status']} ({shown_code(code)}).")
        if report_url := ended.get("report_url"):
            self._reports.append(report_url)
        return _id_of(started)

    async def _wait_for_end(self, eval_id: str, run: JsonObject) -> JsonObject:
        """Poll a run until it ends, and return its last state. At the deadline, cancel it."""
        run_id = _id_of(run)
        give_up_at = time.monotonic() + self._deadline
        pause = 0.1
        while run.get("status") not in ENDED_STATUSES:
            if time.monotonic() > give_up_at:
                await self._evals.runs.cancel(run_id, eval_id=eval_id)
                raise RequestFailed(f"Foundry's evaluation was cancelled after {self._deadline:g} s.")
            pause = min(pause * 1.5, 5)
            await asyncio.sleep(pause)
            with suppress(RequestFailed):  # A poll only reads, so the next one may try again.
                run = json_object(await self._evals.runs.retrieve(run_id, eval_id=eval_id))
        return run

    async def _output_items(self, eval_id: str, run_id: str, max_items: int) -> list[JsonObject]:
        """Read a run's results page by page. `max_items` stops a service whose pages never end."""
        from openai import omit

        items: list[JsonObject] = []
        while True:
            after = _id_of(items[-1]) if items else omit
            answer = await self._evals.runs.output_items.list(
                run_id, eval_id=eval_id, limit=PAGE_SIZE, order="asc", after=after
            )
            page = json_object(answer)
            items += page.get("data") or []
            if not page.get("data") or page.get("has_more") is False or len(items) > max_items:
                return items


def _id_of(resource: JsonObject) -> str:
    if resource.get("id") in (None, "", ".", ".."):  # The SDK refuses these as a part of a path.
        raise RequestFailed("Foundry's answer has no id.")
    return str(resource["id"])


def _batches(numbered_questions: Iterable[tuple[int, Question]]) -> dict[_BatchKey, Rows]:
    """Turn the evaluators' questions into rows, in batches that share an evaluator and their columns."""
    batches: dict[_BatchKey, Rows] = defaultdict(dict)
    for index, question in numbered_questions:
        if isinstance(question.judge, Evaluator):
            row = _row(question.judge, question.material)
            key = _BatchKey(question.judge, columns=tuple(row), number=index // BATCH_SIZE)
            batches[key][str(index)] = row
    return batches


def _row_schema(row: JsonObject) -> JsonObject:
    columns = {name: {"type": "array" if isinstance(value, list) else "string"} for name, value in row.items()}
    return {"type": "object", "properties": {"row_id": {"type": "string"}, **columns}, "required": ["row_id"]}


def _criterion(evaluator: Evaluator, columns: Iterable[str], deployment: str) -> Json:
    """Describe an evaluator as a testing criterion, of a type that Foundry adds to OpenAI's."""
    parameters: JsonObject = {}
    if short_name(evaluator) not in NO_MODEL:
        parameters["deployment_name"] = deployment
    if evaluator.threshold is not None:
        parameter = "threshold" if _is_built_in(evaluator) else "pass_threshold"
        parameters[parameter] = evaluator.threshold
    return {
        "type": "azure_ai_evaluator",
        "name": "clause",
        "evaluator_name": evaluator.evaluator,
        "evaluator_version": str(evaluator.version),
        "initialization_parameters": parameters,
        "data_mapping": {name: "{{item." + name + "}}" for name in columns},
    }


def _is_built_in(evaluator: Evaluator) -> bool:
    return evaluator.evaluator.startswith("builtin.")


def _row(evaluator: Evaluator, material: JsonObject) -> JsonObject:
    """Make the row that an evaluator reads. Every column is text or a list: the service rejects nulls and objects."""
    conversation = material["conversation"]
    if short_name(evaluator) in PLAIN_TEXT or not _is_built_in(evaluator):
        query = next((message["text"] for message in reversed(conversation) if message["role"] == "user"), "")
        row = {"query": query, "response": material["reply"]}
    else:
        messages = [converted for message in conversation for converted in _foundry_messages(message)]
        query_end = max((index + 1 for index, message in enumerate(messages) if message["role"] == "user"), default=0)
        row = {
            "query": messages[:query_end],
            "response": messages[query_end:],
            "tool_definitions": material.get("tools"),
        }
    row |= {name: as_text(material[name]) for name in ("ground_truth", "context") if name in material}
    return {name: value for name, value in row.items() if value is not None}


def _foundry_messages(message: JsonObject) -> list[JsonObject]:
    """Write a message in Foundry's form, followed by a message for the result of each of its calls."""
    parts: list[JsonObject] = []
    results: list[JsonObject] = []
    if message["text"]:
        parts.append({"type": "text", "text": message["text"]})
    for index, call in enumerate(message.get("calls", ())):
        call_id = f"call_{call['step']}_{index}"
        arguments = call["args"] or {}
        parts.append({"type": "tool_call", "tool_call_id": call_id, "name": call["name"], "arguments": arguments})
        result = {"type": "tool_result", "tool_result": call["error"] or call["result"]}
        results.append({"role": "tool", "tool_call_id": call_id, "content": [result]})
    return [{"role": message["role"], "content": parts}, *results] if parts else []


def _read_verdict(items: list[JsonObject], evaluator: Evaluator) -> Evidence:
    """Class one row's output items as an error, as skipped, or as a verdict."""
    if len(items) != 1:
        return Evidence(error="Foundry gave no single result for this row.")
    failure = _failure_in(items[0])
    if failure is not None:
        code = shown_code(failure.get("code"))
        return Evidence(error=f"The evaluator failed ({code}).", raw=str(failure.get("message"))[:2000])
    results = items[0].get("results") or []
    scored = [result for result in results if not _was_skipped(result)]
    if results and not scored:
        return Evidence(skipped="The evaluator skipped this run.", reasons={"skipped": str(results[0].get("reason"))})
    if not scored or not all(isinstance(result.get("passed"), bool) and result.get("label") for result in scored):
        return Evidence(error="The evaluator gave no verdict.")
    return _scored_verdict(scored, evaluator)


def _failure_in(item: JsonObject) -> JsonObject | None:
    """Return the error of an item or of one of its results, or None if there was none. It may be empty."""
    for part in (item, *(item.get("results") or [])):
        error: JsonObject = (part.get("sample") or {}).get("error") or {}
        is_errored_result = part is not item and part.get("status") in ("error", "errored")
        if error.get("code") or error.get("message") or is_errored_result:
            return error
    return None


def _was_skipped(result: JsonObject) -> bool:
    return result.get("status") == "skipped" or result.get("label") == "not_applicable"


def _scored_verdict(results: list[JsonObject], evaluator: Evaluator) -> Evidence:
    verdict = Evidence()
    max_severity = DEFAULT_MAX_SEVERITY if evaluator.threshold is None else evaluator.threshold
    for result in results:
        metric = str(result.get("metric") or result.get("name"))
        verdict.passed[metric] = result["passed"]
        verdict.reasons[metric] = str(result.get("reason") or "")
        score = result.get("score")
        if isinstance(score, int | float) and not isinstance(score, bool):
            verdict.scores[metric] = score
            if short_name(evaluator) in SEVERITY:
                verdict.passed[metric] &= score <= max_severity
    return verdict
