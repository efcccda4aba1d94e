"""Foundry's evaluators, run on finished rows. Each result is classed here: the service's own counts mislead."""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from gatewright.endpoints.foundry import Foundry
from gatewright.endpoints.http import RequestFailed
from gatewright.endpoints.service import Refused
from gatewright.endpoints.settings import FoundrySettings
from gatewright.endpoints.throttling import retry_once
from gatewright.errors import SetupError
from gatewright.judges.foundry_catalog import NO_MODEL, PLAIN_TEXT, SEVERITY, short_name
from gatewright.judges.questions import Evaluator, Question
from gatewright.runs import Evidence
from gatewright.runs.json_values import as_text

BATCH = 500
EVALS = "/openai/v1/evals"
ENDED = ("completed", "failed", "canceled", "cancelled")


class Evaluations(Foundry):
    def __init__(self, settings: FoundrySettings, deployment: str, reports: list[str]) -> None:
        super().__init__(settings, timeout=120)
        self._deployment, self._reports, self._deadline = deployment, reports, settings.deadline

    async def model_version(self) -> str | None:
        with suppress(RequestFailed):
            found = await self.call(lambda sdk: sdk.deployments.get(self._deployment).as_dict())
            return f"{found.get('modelName')}-{found.get('modelVersion')}"
        return None

    async def answer(self, questions: Sequence[Question]) -> list[Evidence]:
        """Rows go in batches that share an evaluator and their columns. Only errored rows are sent again, once."""
        verdicts = [Evidence(error="It was not evaluated.")] * len(questions)

        async def evaluate_errored() -> bool:
            groups: dict[Any, dict[str, Any]] = defaultdict(dict)
            for place, question in enumerate(questions):
                if verdicts[place].error and isinstance(question.judge, Evaluator):
                    row = _row(question.judge, question.material)
                    groups[question.judge, tuple(row), place // BATCH][str(place)] = row
            for found in await asyncio.gather(*(self._batch(key[0], rows) for key, rows in groups.items())):
                for row_id, verdict in found.items():
                    verdicts[int(row_id)] = verdict
            return any(verdict.error for verdict in verdicts)

        await retry_once(evaluate_errored, bool)
        return verdicts

    async def _batch(self, evaluator: Evaluator, rows: dict[str, Any]) -> dict[str, Evidence]:
        try:
            items = await self._run(evaluator, rows)
        except RequestFailed as error:
            return dict.fromkeys(rows, Evidence(error=str(error)))
        by_row = defaultdict(list)
        for item in items:
            sent = item.get("datasource_item") or {}
            by_row[sent.get("item", sent).get("row_id")].append(item)
        missing = Evidence(error="Foundry gave no single result for this row.")
        return {row: _verdict(by_row[row][0], evaluator) if len(by_row[row]) == 1 else missing for row in rows}

    async def _run(self, evaluator: Evaluator, rows: dict[str, Any]) -> list[dict[str, Any]]:
        try:
            made = await self.request("POST", EVALS, self._definition(evaluator, next(iter(rows.values()))))
        except Refused as refusal:
            if refusal.status not in (400, 404):
                raise
            raise SetupError(f"{refusal} Check the evaluator {evaluator.evaluator} and its version.") from None
        content = [{"item": {"row_id": row_id, **row}} for row_id, row in rows.items()]
        source = {"type": "jsonl", "source": {"type": "file_content", "content": content}}
        body = {"name": "gatewright", "metadata": {"gatewright": os.urandom(8).hex()}, "data_source": source}
        run = await self.request("POST", f"{EVALS}/{made['id']}/runs", body)
        path = f"{EVALS}/{made['id']}/runs/{run['id']}"
        run = await self._finished(path, run)
        self._reports += filter(None, [run.get("report_url")])
        items: list[dict[str, Any]] = []
        while True:
            after = f"&after={quote(str(items[-1]['id']))}" if items else ""
            page = await self.request("GET", f"{path}/output_items?limit=100&order=asc{after}")
            items += page.get("data") or []
            if not page.get("data") or page.get("has_more") is False or len(items) > 2 * len(rows):
                return items

    async def _finished(self, path: str, run: dict[str, Any]) -> dict[str, Any]:
        end, pause = time.monotonic() + self._deadline, 0.1
        while run.get("status") not in ENDED:
            if time.monotonic() > end:
                await self.request("POST", f"{path}/cancel")
                raise RequestFailed(f"Foundry's evaluation was cancelled after {self._deadline:g} s.")
            await asyncio.sleep(pause := min(pause * 1.5, 5))
            with suppress(RequestFailed):  # A poll only reads, so the next one may try again.
                run = await self.request("GET", path)
        if run["status"] != "completed":
            raise RequestFailed(
                f"Foundry's evaluation ended as {run['status']} ({(run.get('error') or {}).get('code')})."
            )
        return run

    def _definition(self, evaluator: Evaluator, row: dict[str, Any]) -> dict[str, Any]:
        columns = {name: {"type": "array" if isinstance(value, list) else "string"} for name, value in row.items()}
        schema = {"type": "object", "properties": {"row_id": {"type": "string"}, **columns}, "required": ["row_id"]}
        parameters: dict[str, Any] = {} if short_name(evaluator) in NO_MODEL else {"deployment_name": self._deployment}
        if evaluator.threshold is not None:
            parameters["threshold" if evaluator.evaluator.startswith("builtin.") else "pass_threshold"] = (
                evaluator.threshold
            )
        criterion = {
            "type": "azure_ai_evaluator",
            "name": "clause",
            "evaluator_name": evaluator.evaluator,
            "evaluator_version": str(evaluator.version),
            "initialization_parameters": parameters,
            "data_mapping": {name: f"{{{{item.{name}}}}}" for name in row},
        }
        config = {"type": "custom", "include_sample_schema": False, "item_schema": schema}
        return {
            "name": f"gatewright {evaluator.evaluator}",
            "data_source_config": config,
            "testing_criteria": [criterion],
        }


def _row(evaluator: Evaluator, material: dict[str, Any]) -> dict[str, Any]:
    """Every column is text or a list: the service rejects nulls and objects."""
    messages = [part for message in material["conversation"] for part in _messages(message)]
    asked = max((n + 1 for n, message in enumerate(messages) if message["role"] == "user"), default=0)
    row = {"query": messages[:asked], "response": messages[asked:], "tool_definitions": material.get("tools")}
    if short_name(evaluator) in PLAIN_TEXT or not evaluator.evaluator.startswith("builtin."):
        query = next((m["text"] for m in reversed(material["conversation"]) if m["role"] == "user"), "")
        row = {"query": query, "response": material["reply"]}
    row |= {name: as_text(material[name]) for name in ("ground_truth", "context") if name in material}
    return {name: value for name, value in row.items() if value is not None}


def _messages(message: dict[str, Any]) -> list[dict[str, Any]]:
    calls = {f"call_{call['step']}_{n}": call for n, call in enumerate(message.get("calls", ()))}
    parts: list[dict[str, Any]] = [{"type": "text", "text": message["text"]}] if message["text"] else []
    parts += [
        {"type": "tool_call", "tool_call_id": i, "name": c["name"], "arguments": c["args"] or {}}
        for i, c in calls.items()
    ]
    results = [
        {
            "role": "tool",
            "tool_call_id": i,
            "content": [{"type": "tool_result", "tool_result": c["error"] or c["result"]}],
        }
        for i, c in calls.items()
    ]
    return [{"role": message["role"], "content": parts}, *results] if parts else []


def _verdict(item: dict[str, Any], evaluator: Evaluator) -> Evidence:
    results = item.get("results") or []
    for part in (item, *results):
        problem = (part.get("sample") or {}).get("error") or {}
        if (
            problem.get("code")
            or problem.get("message")
            or (part is not item and part.get("status") in ("error", "errored"))
        ):
            return Evidence(
                error=f"The evaluator failed ({problem.get('code')}).", raw=str(problem.get("message"))[:2000]
            )
    scored = [r for r in results if r.get("status") != "skipped" and r.get("label") != "not_applicable"]
    if results and not scored:
        return Evidence(skipped="The evaluator skipped this run.", reasons={"skipped": str(results[0].get("reason"))})
    if not scored or not all(isinstance(result.get("passed"), bool) and result.get("label") for result in scored):
        return Evidence(error="The evaluator gave no verdict.")
    verdict = Evidence()
    for result in scored:
        metric, score = str(result.get("metric") or result.get("name")), result.get("score")
        verdict.passed[metric], verdict.reasons[metric] = result["passed"], str(result.get("reason") or "")
        if isinstance(score, int | float) and not isinstance(score, bool):
            verdict.scores[metric] = score
            if short_name(evaluator) in SEVERITY:
                verdict.passed[metric] &= score <= (3 if evaluator.threshold is None else evaluator.threshold)
    return verdict
