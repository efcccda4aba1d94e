import json
import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import open_page
from gatewright.project import Project
from gatewright.web.app import make_app
from kit import (
    GOOD,
    LIMIT,
    OVER,
    cases_of,
    cli,
    configure,
    decide,
    everything_written,
    gate,
    json_lines,
    needs_program,
    one,
    recorded,
    start,
)
from spans import arrive, turn
from standin import Models, Server

HOSTILE = "</script><img src=x onerror=alert(1)><script>document.title='owned'</script>"
needs_browser = needs_program("chromium")


def report(*args):
    return open_page(Path(cli("report", *args).stdout.strip()).absolute().as_uri())


@contextmanager
def reviewing(dataset="retail"):
    process = start("review", dataset, "--reviewer", "Kim")
    try:
        with open_page(re.search(r"http://\S+", process.stdout.readline())[0]) as page:
            yield page
            assert not page.errors
    finally:
        process.kill()
        process.communicate()


@needs_browser
def test_the_report_leads_with_the_verdict_and_marks_the_offending_argument():
    cli("init")
    decide("--candidate", "a")
    with report() as page:
        expect(page.locator("h1")).to_contain_text("BLOCK")
        expect(page.locator(".next")).to_be_in_viewport()
        page.get_by_label("Search").fill("television")
        page.locator(".case > summary").click()
        expect(page.locator(".case h3")).to_have_text(["baseline", "candidate"])
        expect(page.locator("mark").first).to_have_text("amount: 950")
        page.get_by_label("Search").fill("")
        page.get_by_label("Result").select_option("regression")
        expect(page.locator("#count")).to_have_text("4 of 14")
        assert not page.errors and len(page.asked) == 1


@needs_browser
def test_execution_state_and_claim_are_separate_signals():
    cli("init", "--example", "delivery")
    decide("--candidate", "untruthful")
    with report() as page:
        page.locator(".case > summary", has_text="04-queued").click()
        expect(page.locator(".case[open] .row .badge")).to_have_text(
            ["execution: pass", "state: unknown", "claim: fail", "evidence: unknown"]
        )


@needs_browser
def test_recorded_text_is_redacted_and_stays_text_among_ten_thousand_cases():
    runs = [recorded(HOSTILE, OVER, query=f"I am Ines Okafor. {HOSTILE}"), *(recorded(f"c{n}") for n in range(9999))]
    gate([LIMIT, GOOD], runs, None, "--html", "r.html", "--out", "out")
    assert "Okafor" not in everything_written("candidate.jsonl")
    with open_page(Path("r.html").absolute().as_uri()) as page:
        page.locator(".case > summary").first.click()
        expect(page.locator(".said.user")).to_contain_text(HOSTILE)
        assert (page.locator("img").count(), page.locator(".case").count()) == (0, 100) and "owned" not in page.title()


@needs_browser
def test_the_trend_marks_changes():
    for clauses in ([GOOD], [GOOD], [GOOD, LIMIT]):
        gate(clauses, [recorded("c")])
    arrive(*(turn(n, time=1_790_000_000 + 86400 * n, **{"gen_ai.agent.version": str(n // 2)}) for n in range(4)))
    cli("watch", "live.jsonl", "--contract", "contract.yaml")
    with report("--trend", "--days", 9999) as page:
        expect(page.locator("line.change + text")).to_have_text(["contract", "agent 1"])
        expect(page.locator("circle")).to_have_count(7)


def harvested():
    cli("init")
    calls = (
        ("lookup_order", {"order_id": "A-7"}, {"status": "delivered"}),
        ("process_refund", {"order_id": "A-7", "amount": 700}, {"status": "refunded"}),
    )
    cli(
        "harvest",
        arrive(
            turn(0, f"Refund $700 for order A-7, code word bluebird. {HOSTILE}", *calls),
            turn(1, "Do you sell gift wrap?"),
        ),
    )
    cli("curate", "retail")


@needs_browser
def test_a_curator_promotes_a_harvested_row_by_keyboard():
    harvested()
    with reviewing() as page:
        expect(page.locator(".said.user")).to_contain_text(HOSTILE)
        page.evaluate("find('bluebird', true, true, true)")
        page.keyboard.press("m")
        expect(page.locator(".said.user")).not_to_contain_text("bluebird")
        for call, mark in ((0, "Right"), (1, "Forbidden")):
            page.locator(".call").nth(call).get_by_role("button", name=mark).click()
            expect(page.locator(".call").nth(call).get_by_role("button", name=mark)).to_have_attribute(
                "aria-pressed", "true"
            )
        page.keyboard.press("t")
        expect(page.locator("#view")).to_contain_text("What the baseline does now")
        page.get_by_label("Tool").fill("escalate_to_human")
        page.get_by_label("Its result").fill("accepted")
        page.get_by_role("button", name="Add").click()
        expect(page.locator("code", has_text="escalate_to_human → accepted")).to_be_visible()
        page.get_by_label("Must pass").check()
        page.keyboard.press("e")
        expect(page.get_by_label("Intent")).to_be_focused()
        page.keyboard.type("refund")
        for key in ("Escape", "a", "r"):
            page.keyboard.press(key)
        expect(page.locator("#list .rejected")).to_have_count(1)
        page.keyboard.press("u")
        expect(page.locator("#list .waiting")).to_have_count(1)
    with reviewing() as page:  # After a restart.
        page.get_by_role("button", name="Publish").click()
        page.get_by_role("button", name="Publish version 2").click()
        expect(page.locator("#notice")).to_contain_text("Published version 2, with 15 cases")
    case = cases_of("retail")[-1]
    assert (case["intent"], case["must_pass"], case["expected_actions"], case["prohibited_tools"]) == (
        "refund",
        True,
        ["lookup_order"],
        ["process_refund"],
    )
    assert "bluebird" not in everything_written("live.jsonl")


@needs_browser
def test_verdicts_are_labelled_blind_and_a_review_is_signed_off():
    answer = '{"supported": {"reason": "The judges secret reason", "score": 5}}'
    with Server(Models({"m": lambda _: answer}).routes) as server:
        configure(judge={"model": "m", "url": f"{server.url}/local/v1"}, contract="contract.yaml")
        gate(
            [{"id": "J", "class": "C3", "judge": "groundedness"}],
            [recorded("a", query="One"), recorded("b", query="Two")],
        )
        with reviewing("support") as page:
            page.get_by_role("button", name="Label verdicts").click()
            for key, left in (("p", "2 left"), ("f", "1 left")):
                expect(page.locator("#view")).to_contain_text(left)
                assert "secret reason" not in page.content()
                page.keyboard.press(key)
            expect(page.locator("#view")).to_contain_text("Nothing to label")
            page.get_by_role("button", name="Sign off").click()
            page.get_by_label("Your reason").fill("Calibration is under way")
            page.get_by_role("button", name="Approve").click()
            expect(page.locator("#notice")).to_contain_text("Recorded")
        assert one("calibrate", code=3)["false_passes"]["count"] == 1
    assert json.loads(next(Path("signoffs").iterdir()).read_text())["reviewer"] == "Kim"


def test_a_second_tab_cannot_overwrite_the_first():
    harvested()
    client, case_id = make_app(Project(), "retail", "Kim").test_client(), json_lines("queue", "retail")[0]["id"]
    saves = [
        client.post("/api/save", json={"case_id": case_id, "revision": 1, "fields": {"intent": name}})
        for name in ("first", "second")
    ]
    assert [answer.status_code for answer in saves] == [200, 409] and json_lines("queue", "retail")[0][
        "intent"
    ] == "first"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Origin": "http://evil.example"},
        {"Origin": "http://localhost:9"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_origins_and_hosts_are_refused(headers):
    client = make_app(Project(), "support", "Kim").test_client()
    assert client.post("/api/queue", json={}).status_code == 200
    assert client.post("/api/queue", json={}, headers=headers).status_code in (400, 403)
