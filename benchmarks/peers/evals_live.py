"""pydantic-evals with the openai SDK, against the loopback model."""

import json
import sys
from pathlib import Path

from openai import AsyncOpenAI
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains

client = AsyncOpenAI(base_url=sys.argv[2], api_key="none", max_retries=0)


async def answer(query):
    completion = await client.chat.completions.create(model="m", messages=[{"role": "user", "content": query}])
    return completion.choices[0].message.content


cases = [Case(inputs=json.loads(line)["query"]) for line in Path(sys.argv[1]).read_text().splitlines()]
dataset = Dataset(name="bench", cases=cases, evaluators=[Contains("good")])
report = dataset.evaluate_sync(answer, max_concurrency=int(sys.argv[3]), progress=False)
print(sum(all(result.value for result in case.assertions.values()) for case in report.cases))
