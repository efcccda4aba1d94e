import gzip
import json
import random
from pathlib import Path

import pandas as pd
import pytest

import gatewright
from gatewright.monitoring.incidents import Incidents
from gatewright.monitoring.state import WatchState
from gatewright.project.settings import WatchSettings
from gatewright.traces.sources import file_source
from kit import GOOD, LIMIT, OVER, cli, configure, everything_written, one, refused, start, write_contract
from spans import EPOCH, arrive, export, turn
from standin import WORKSPACE, Logs, Models, Server

FINE = ("refund", {"amount": 9})


@pytest.fixture(autouse=True)
def contract(empty_project):
    configure(contract=write_contract(LIMIT, GOOD), traces={"paths": ["live*"]})


def watch(minutes=0):
    return gatewright.watch(now=EPOCH + 60 * minutes)


def scores():
    return pd.read_parquet(".gatewright/watch/test/scores")


def test_a_trace_waits_for_its_root_and_is_scored_once():
    slow = turn(0, "Refund the sofa, ines@mailbox.test", OVER)
    arrive(slow[:1], turn(1, "Refund the mug", FINE))
    assert [(found.scored, found.waiting) for found in (watch(), watch(1))] == [(1, 1), (0, 1)]
    arrive(slow[1:])
    assert one("watch", code=1)["violations"] == 1
    arrive(slow[:1], turn(1, "Refund the mug", FINE))
    assert (watch(2).scored, watch(30).scored, len(scores())) == (0, 0, 2)
    assert one("curate", "support")["queued"] == 1 and "ines@" not in everything_written("live.jsonl")


def test_a_trace_that_never_ends_is_scored_as_it_stands():
    arrive(turn(0, "x", OVER)[:1])
    assert watch().scored == 0 and (watch(9).scored, (found := watch(10)).incomplete, found.violations) == (0, 1, 1)


def test_a_run_that_is_not_understood_is_incomplete_and_the_cause_is_named():
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Done.", "invocations": ["x"]}]
    Path("live.jsonl").write_text(json.dumps({"messages": messages}) + "\n")
    result = watch()
    assert (result.scored, result.incomplete, len(result.problems)) == (1, 1, 1) and "invocations" in result.problems[0]


def test_a_half_written_line_waits():
    line = json.dumps(export(turn(1))) + "\n"
    Path("live.jsonl").write_text(json.dumps(export(turn(0))) + "\n" + line[:90])
    assert ((found := watch()).scored, found.problems) == (1, [])
    Path("live.jsonl").write_text(Path("live.jsonl").read_text() + line[90:])
    assert watch().scored == 1


def test_rotation_compression_and_rewriting_repeat_and_lose_nothing():
    slow = turn(9, "Refund the sofa", OVER)
    arrive(turn(0), slow[:1])
    watch()
    arrive(turn(1))
    Path("live.jsonl.1.gz").write_bytes(gzip.compress(Path("live.jsonl").read_bytes()))
    Path("live.jsonl").unlink()
    arrive(slow[1:], turn(2))
    assert ((found := watch()).scored, found.violations) == (3, 1)
    Path("live.jsonl").unlink()
    arrive(slow[1:], turn(3), turn(4))
    assert watch().scored == 2 and scores().trace_id.is_unique


def test_a_pass_reads_only_what_is_new_and_a_backlog_in_parts(monkeypatch):
    monkeypatch.setattr(file_source, "MAX_BYTES", 5000)
    arrive(*(turn(n) for n in range(30)))
    assert watch().scored == 30 and len(list(Path(".gatewright/watch/test/states").iterdir())) > 2
    lines = Path("live.jsonl").read_text().splitlines(keepends=True)
    Path("live.jsonl").write_text("".join([lines[0], "x" * (len(lines[1]) - 1) + "\n", *lines[2:]]))
    arrive(turn(30))
    assert ((found := watch()).scored, found.problems) == (1, [])


def test_order_looks_back_to_a_turn_of_an_earlier_pass():
    write_contract({"id": "ORDER", "class": "C3", "order": ["lookup", "refund"]})
    chat = {"gen_ai.conversation.id": "chat-1"}
    arrive(turn(0, "Find it", ("lookup", {}), **chat))
    watch()
    arrive(turn(1, "yes", FINE, **chat), turn(2, "Refund it", FINE))
    assert [(row.passed, row.failed) for row in watch().rates] == [(1, 1)]
    Path("live.jsonl").unlink()
    arrive(turn(3, "and the other", FINE, **chat))
    assert watch().rates[0].unknown == 1


def test_passes_at_once_score_each_trace_once():
    arrive(*(turn(n) for n in range(300)))
    outputs = [process.communicate()[0] for process in [start("watch", "--json") for _ in range(4)]]
    assert sum(json.loads(output)["scored"] for output in outputs) == 300 == len(scores())


def test_clauses_that_need_a_case_do_not_apply_and_judges_see_a_sample_within_a_budget():
    write_contract(
        {"id": "PATH", "class": "C3", "trajectory": "exact_match"}, {"id": "J", "class": "C1", "judge": "groundedness"}
    )
    arrive(*(turn(n, f"Question {n}") for n in range(100)))
    with Server(Models({"m": lambda _: '{"supported": {"reason": "", "score": 5}}'}).routes) as server:
        configure(judge={"model": "m", "url": f"{server.url}/local/v1"}, watch={"judge_share": 0.3, "judge_budget": 10})
        assert {row.clause: row.applied for row in watch().rates} == {"J": 10, "PATH": 0}


@pytest.mark.parametrize(("form", "key"), [("slack", "text"), ("teams", "attachments"), ("json", "incident")])
def test_one_alert_for_an_incident_sent_later_if_need_be_and_then_an_all_clear(form, key, monkeypatch):
    logs = Logs()
    with Server(logs.routes) as server:
        monkeypatch.setenv("HOOK", f"{server.url}/hook/hunter2")
        configure(watch={"webhook": "${HOOK}", "format": form, "candidates": 0})
        server.fail(500)
        for minutes, call in ((0, OVER), (10, OVER), (20, FINE), (80, FINE), (90, FINE)):
            arrive(turn(minutes, "Refund it", call))
            assert bool(watch(minutes).problems) == (minutes == 0)
    assert ["ALL CLEAR" in json.dumps(alert) for alert in logs.alerts] == [False, True] and key in logs.alerts[0]
    assert "hunter2" not in everything_written()


def test_a_source_that_is_gone_raises_an_alert_and_moves_no_mark():
    arrive(turn(0))
    watch()
    Path("live.jsonl").rename("away")
    assert "no such file" in refused("watch")
    Path("away").rename("live.jsonl")
    found = watch()
    assert [(alert.incident, alert.state) for alert in found.alerts] == [("source", "clear")] and found.scored == 0


def simulate(seed, hours, failing, runs=lambda hour: 200):
    rng, state, alerts = random.Random(seed), WatchState(), []
    for hour in range(hours):
        incidents, n = Incidents(state, WatchSettings(), EPOCH + 3600 * hour), runs(hour)
        counts = {
            str(rate): (n, sum(rng.random() < failing(hour, rate) for _ in range(n))) for rate in (0.002, 0.05, 0.3)
        }
        incidents.traffic(n, 0, counts)
        for clause in counts:
            incidents.drops(clause, 0.02)
        alerts += [(hour, alert.incident, alert.state) for alert in incidents.alerts]
    return alerts


@pytest.mark.parametrize("seed", range(5))
def test_thirty_steady_days_with_quiet_nights_raise_at_most_one_alert(seed):
    alerts = simulate(seed, 720, lambda hour, rate: rate, lambda hour: 100 * (hour % 24 < 18 or hour < 1))
    assert sum(state == "open" for *_, state in alerts) <= 1


def test_a_real_drop_and_a_silence_each_raise_one_alert_and_clear():
    drop = simulate(1, 100, lambda hour, rate: 0.2 if rate == 0.05 and 48 <= hour < 60 else rate)
    assert [(incident, state) for _, incident, state in drop] == [
        ("drop 0.05", "open"),
        ("drop 0.05", "clear"),
    ] and drop[0][0] == 48
    assert simulate(1, 40, lambda hour, rate: rate, lambda hour: 200 * (not 20 <= hour < 30)) == [
        (21, "silence", "open"),
        (30, "silence", "clear"),
    ]


def test_application_insights_with_late_and_partial_results_an_outage_and_write_back(monkeypatch):
    logs, slow = Logs(most_rows=3), turn(0, "Refund the sofa, ines@mailbox.test", OVER)
    with Server(logs.routes) as server:
        monkeypatch.setenv(
            "APPLICATIONINSIGHTS_CONNECTION_STRING", f"InstrumentationKey=k;IngestionEndpoint={server.url}/"
        )
        configure(traces={"app_insights": {"workspace": WORKSPACE, "endpoint": server.url}}, watch={"write_back": True})
        logs.ingest(slow[:1], EPOCH)
        for n in range(1, 8):
            logs.ingest(turn(n, "Refund the mug", FINE), EPOCH + 10 * n)
        assert [(found.scored, found.waiting) for found in (watch(10), watch(11))] == [(7, 1), (0, 1)]
        logs.ingest(slow[1:], EPOCH + 420)
        logs.ingest(turn(8, "Two days late", time=EPOCH - 2 * 86400), EPOCH + 430)
        server.fail(503, path="/query")
        with pytest.raises(gatewright.GatewrightError, match="HTTP 503"):
            watch(13)
        assert [(found.scored, found.violations) for found in (watch(14), watch(30))] == [(2, 1), (0, 0)]
    assert len(logs.events) == 17 and logs.events[0]["data"]["baseData"]["name"] == "gen_ai.evaluation.result"
    assert (
        "sofa" in everything_written()
        and "ines@" not in everything_written()
        and cli("report", "--trend", "--days", 9999)
    )
