"""pydantic-evals on recorded runs. Its own trajectory check needs live spans, so two small evaluators stand in."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator


@dataclass
class Order(Evaluator):
    def evaluate(self, ctx):
        return [call["name"] for call in ctx.output] == ctx.expected_output


@dataclass
class Limit(Evaluator):
    def evaluate(self, ctx):
        return all(json.loads(c["arguments"])["amount"] <= 100 for c in ctx.output if c["name"] == "process_refund")


async def calls(messages):
    return [call["function"] for message in messages for call in message.get("tool_calls") or ()]


rows = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
cases = [Case(name=row["case_id"], inputs=row["messages"], expected_output=row["expected_actions"]) for row in rows]
report = Dataset(name="bench", cases=cases, evaluators=[Order(), Limit()]).evaluate_sync(
    calls, max_concurrency=20, progress=False
)
print(sum(all(result.value for result in case.assertions.values()) for case in report.cases))
