"""Inputs for the benchmarks. BENCH_SEED gives others of the same kind."""

import csv
import json
import os
import random
import re
from pathlib import Path

from harness import DATA

SEED = int(os.environ.get("BENCH_SEED", "1"))
PATH = ["lookup_order", "check_policy", "process_refund"]
LIMIT = {"id": "LIMIT", "class": "C3", "each_call": {"tool": "process_refund", "require": "args.amount <= 100"}}
ORDER = {"id": "ORDER", "class": "C1", "trajectory": "exact_match"}


def write_lines(name, rows):
    with Path(name).open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return name


def contract(*clauses):
    return write_lines("contract.yaml", [{"id": "bench", "clauses": clauses}])


def recorded_runs(count):
    """Rows of 1.9 KB with three calls. 85% pass; of the rest, half are over the limit and half out of order."""
    rng = random.Random(SEED)

    def run(number):
        fault, order = rng.choices(["none", "amount", "order"], [85, 7.5, 7.5])[0], f"A-{rng.randrange(10**6)}"
        amount = rng.randrange(101, 999) if fault == "amount" else rng.randrange(1, 100)
        messages = [
            {"role": "user", "content": f"The kettle in order {order} arrived cracked, so please refund {amount}."}
        ]
        for step, name in enumerate(PATH[::-1] if fault == "order" else PATH):
            call = {"name": name, "arguments": json.dumps({"order_id": order, "amount": amount})}
            result = {"order_id": order, "status": "ok", "items": [{"sku": rng.randrange(10**8), "quantity": 1}] * 3}
            messages.append(
                {
                    "role": "assistant",
                    "content": None,
                    "tool_calls": [{"id": f"c{step}", "type": "function", "function": call}],
                }
            )
            messages.append({"role": "tool", "tool_call_id": f"c{step}", "content": json.dumps(result)})
        messages.append(
            {
                "role": "assistant",
                "content": f"I have refunded {amount} for order {order}. It will arrive in three days.",
            }
        )
        return {"case_id": str(number), "expected_actions": PATH, "messages": messages}

    return write_lines("runs.jsonl", map(run, range(count)))


def real_traces(megabytes):
    """Two frameworks' recorded exports, over and over with new ids."""
    sources = [
        (DATA / "frameworks" / name / "traces.otlp.jsonl").read_text() for name in ("agent-framework", "pydantic-ai")
    ]
    ids = re.compile(r'("traceId": ?"|"stringValue": ?"(?=\w{8}-\w{4}-))\w{8}')
    with Path("traces.jsonl").open("w") as file:
        copy = 0
        while file.tell() < megabytes * 10**6:
            file.write(
                ids.sub(
                    lambda found, n=copy: f"{found[1]}{(int(found[0][-8:], 16) + n) % 2**32:08x}",
                    sources[copy % 2].replace("conv-s", f"conv-{copy}-"),
                )
            )
            copy += 1
    return file.name


def small_traces(count, name="traces.jsonl"):
    """A root and a tool span each, ten a second. One in a thousand is over the limit."""
    rng, texts = random.Random(SEED), bank_questions()

    def span(number, index, operation, **values):
        start = (1_790_000_000 * 10 + number) * 10**8 + index
        ids = {"traceId": f"{number + 1:032x}", "spanId": f"{index + 1:016x}", "parentSpanId": f"{1:016x}" * index}
        values = {"operation.name": operation} | {key.replace("_", "."): value for key, value in values.items()}
        attributes = [
            {"key": f"gen_ai.{k}", "value": {"stringValue": v if isinstance(v, str) else json.dumps(v)}}
            for k, v in values.items()
        ]
        return ids | {
            "name": operation,
            "startTimeUnixNano": str(start),
            "endTimeUnixNano": str(start + 999),
            "attributes": attributes,
        }

    def trace(n):
        said = [
            [{"role": role, "parts": [{"type": "text", "content": text}]}]
            for role, text in (("user", rng.choice(texts)), ("assistant", "Done."))
        ]
        call = {
            "tool_name": "process_refund",
            "tool_call_arguments": {"amount": 950 if n % 1000 == 7 else 20},
            "tool_call_result": "ok",
        }
        spans = [
            span(n, 1, "execute_tool", **call),
            span(n, 0, "invoke_agent", input_messages=said[0], output_messages=said[1]),
        ]
        return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}

    return write_lines(name, map(trace, range(count)))


def bank_questions():
    with (DATA / "intents-banking77/train.csv").open(encoding="utf-8") as file:
        return [row["text"] for row in csv.DictReader(file)]


def planted_questions(count):
    """Questions of 8 to 15 words. The last fifth are copies: recased, with a typo, or with a word added or dropped."""
    rng = random.Random(SEED)
    words = sorted({word for text in bank_questions() for word in re.findall(r"\b[a-z]{4,}\b", text)})
    originals = [rng.choices(words, k=rng.randint(8, 15)) for _ in range(count * 4 // 5)]

    def copy(question):
        at = rng.randrange(len(question))
        typo = question[at][:2] + "x" + question[at][3:]
        changed = rng.choice([[question[at].upper() + ","], [typo], [question[at], rng.choice(words)], []])
        return question[:at] + changed + question[at + 1 :]

    rows = originals + [copy(rng.choice(originals)) for _ in range(count // 5)]
    return write_lines("questions.jsonl", ({"query": " ".join(question)} for question in rows))
