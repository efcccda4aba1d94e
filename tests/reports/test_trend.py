from msgspec.structs import replace

import gatewright
from gatewright.decisions.record import DatasetInfo, JudgeInfo
from gatewright.monitoring.scores import DAY, Score
from gatewright.reports.trend import Point, decision_points, live_points, render
from kit import GOOD, gate, recorded


def score(day, version, **statuses):
    return Score(trace_id="t", time=day * DAY + 60, agent_version=version, statuses=statuses)


def test_a_day_has_the_rate_of_the_runs_that_a_clause_applied_to():
    scores = [
        score(1, "b", A="pass", B="not_applicable"),
        score(0, None, A="unknown", B="pass"),
        *(score(1, "a", A=status) for status in ("pass", "pass", "fail", "not_applicable")),
    ]
    assert live_points(iter(scores)) == {
        "A": [Point("1970-01-01", 0.0, 1, "", []), Point("1970-01-02", 0.75, 4, "a, b", ["agent a", "agent b"])],
        "B": [Point("1970-01-01", 1.0, 1, "", [])],
    }


def test_a_version_is_marked_when_the_point_before_lacks_it():
    versions_by_day = {0: ["1"], 1: ["1", "2, beta"], 5: ["2, beta"], 6: ["1"], 7: [None]}
    scores = [score(day, version, A="pass") for day, versions in versions_by_day.items() for version in versions]
    assert [point.changes for point in live_points(scores)["A"]] == [[], ["agent 2, beta"], [], ["agent 1"], []]


def test_traffic_with_no_version_at_all_is_charted():
    assert live_points([score(0, None, A="pass")]) == {"A": [Point("1970-01-01", 1.0, 1, "", [])]}


def test_a_decision_is_marked_with_what_changed_since_the_last_under_its_contract():
    gate([GOOD], [recorded("c")], [recorded("c", reply="bad")])
    first = gatewright.load_decision()
    other = replace(first, contract=replace(first.contract, id="other", digest="other"), baseline=None)
    with_dataset = replace(first, dataset=DatasetInfo(name="d", digest="d"), baseline=None)
    judges = {"J": JudgeInfo("judge", "model", "j")}
    judged = replace(
        first, contract=replace(first.contract, digest="new"), evaluators=replace(first.evaluators, judges=judges)
    )
    charts = decision_points([first, other, first, with_dataset, judged])
    assert [(point.changes, point.baseline) for point in charts["test"]] == [
        ([], 0.0),
        ([], 0.0),
        (["dataset"], None),
        (["contract", "dataset", "judge"], 0.0),
    ]
    assert [point.changes for point in charts["other"]] == [[]]


def test_an_empty_trend_says_what_to_run():
    page = render([], [score(0, "1", A="not_applicable")], days=60)
    assert "no decisions yet" in page and "no live scores yet" in page
