import csv
import random
import time
from pathlib import Path

from kit import (
    DATA,
    LIMIT,
    OVER,
    accept,
    cases_of,
    cli,
    configure,
    everything_written,
    gate,
    json_lines,
    needs_data,
    one,
    refused,
    tally,
    write_contract,
)
from spans import arrive, said, turn
from standin import WORKSPACE, Logs, Server


def queued():
    cli("curate", "support")
    return json_lines("queue", "support")


def test_the_order_of_keeping_and_counts_that_add_up():
    ordinary = [turn(n, f"Where is order A-{n}?") for n in range(40)]
    notable = [
        turn(50, "Look again", *[("lookup", {})] * 3),
        turn(51, "That was useless", **{"user.feedback": "thumbs_down"}),
        [turn(52, "Are you there with my order?")[0] | {"status": {"code": 2}}],
        turn(53, "yes", OVER),
    ]
    talk = [turn(60, "Thanks!"), turn(61, "where is order a-1"), turn(62, "x", OVER)[:1]]
    found = one("harvest", arrive(*ordinary, *notable, *talk), "--limit", 4, "--contract", write_contract(LIMIT))
    assert (found["read"], found["dropped"]) == (
        47,
        {"small_talk": 1, "duplicate": 1, "incomplete": 1, "over_limit": 40},
    )
    assert [row["reason"].split()[1] for row in queued()] == ["violated", "ended", "user's", "took"]


def test_a_second_harvest_takes_only_what_is_new_and_filters_leave_runs_for_later():
    other = {"gen_ai.agent.name": "sales", "gen_ai.agent.version": "2"}
    arrive(turn(0, "Where is my parcel?"), turn(1, "Do you sell kettles?", **other))
    assert one("harvest", "live.jsonl", "--since", "2030-01-01")["dropped"] == {"filtered": 2}
    assert one("harvest", "live.jsonl", "--agent", "sales", "--version", "2")["kept"] == 1
    assert one("harvest", arrive(turn(2, "Can I pay by cheque?")))["dropped"] == {"seen": 1}
    assert len(queued()) == 3


def test_a_row_is_redacted_and_runs_again_and_expects_nothing():
    earlier = (
        said("user", "I am Ines Okafor, ines@mailbox.test") + said("assistant", "Shall I look?") + said("user", "yes")
    )
    lookup = ("lookup", {"email": "ines@mailbox.test"}, {"first_name": "Ines", "total": 40})
    cli("harvest", arrive(turn(0, "yes", lookup, reply="Ines, it is 40.", **{"gen_ai.input.messages": earlier})))
    accept("support")
    (case,) = cases_of("support")
    assert (
        "ines" not in everything_written("live.jsonl").lower().replace("lines", "")
        and not {"ground_truth", "expected_actions"} & case.keys()
    )
    Path("agent.py").write_text(
        "def answer(turn): return str(turn.call('lookup', {'email': turn.messages[0]['content'].split()[-1]}))"
    )
    total = {"id": "TOTAL", "class": "C3", "reply": {"contains": "40"}}
    assert tally(gate([total], "python:agent.py:answer", None, "--dataset", "support"), "TOTAL") == {"pass": 1}


def test_it_favours_what_the_dataset_lacks():
    cli("harvest", arrive(turn(0, "Where is my parcel now?"), path="first.jsonl"))
    accept("support")
    configure(dataset="support")
    texts = [
        "Where is my parcel today, then?",
        "Where could my parcel be?",
        "How do I reset a password?",
        "Reset the password for me",
    ]
    cli("harvest", arrive(*(turn(n, text) for n, text in enumerate(texts, 1))), "--limit", 1)
    assert "password" in queued()[0]["query"]


@needs_data
def test_from_skewed_traffic_it_covers_twice_the_intents_of_a_random_sample():
    rows = list(csv.DictReader((DATA / "intents-banking77/train.csv").open(encoding="utf-8")))
    rng, intents = random.Random(3), sorted({row["category"] for row in rows})
    weights = {intent: rank**-1.5 for rank, intent in enumerate(rng.sample(intents, 77), 1)}
    stream = rng.choices(rows, [weights[row["category"]] for row in rows], k=10_000)
    cli("harvest", arrive(*(turn(n, row["text"]) for n, row in enumerate(stream))))
    picked = {stream[int(row["source_trace_id"], 16) - 1]["category"] for row in queued()}
    chance = sum(len({row["category"] for row in rng.sample(stream, 200)}) for _ in range(50)) / 50
    print(len(picked), chance)
    assert len(picked) >= 2 * chance


def test_application_insights_with_partial_answers_and_throttling_and_without_the_role():
    logs = Logs(most_rows=4)
    for n in range(10):
        logs.ingest(turn(n, f"Refund order {n}", OVER, time=time.time() - 7200), time.time() - 600 * (n + 1))
    with Server(logs.routes) as server:
        configure(traces={"app_insights": {"workspace": WORKSPACE, "endpoint": server.url}})
        server.fail(429, headers={"Retry-After": "0.05"})
        assert one("harvest")["kept"] == 10 and queued()[0]["fixtures"][0]["args"] == {"amount": 950}
        logs.protected = True
        assert "Privileged Monitoring Data Reader" in refused("harvest")
