import json
import math

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.datasets import history
from gatewright.runs import case_from_row, case_to_row
from kit import accept, cli, write_jsonl


def case(case_id="a", **fields):
    return case_from_row({"id": case_id, "query": f"About {case_id}?", **fields})


def as_json(value):
    """The text is compared, because as Python values 1, 1.0 and true are equal."""
    return msgspec.json.encode(value).decode()


def test_the_json_and_the_lines():
    old = [case("gone"), case("same", n=1), case("b", intent="post"), case("a", must_pass=True)]
    new = [case("a", weight=2, ground_truth=[1, {"b": None}]), case("new", n=3), case("same", n=1), case("b")]
    changes = history.difference(old, new)
    assert as_json(changes) == as_json(
        {
            "added": [{"id": "new", "query": "About new?", "n": 3}],
            "removed": [{"id": "gone", "query": "About gone?"}],
            "changed": {
                "a": {"ground_truth": [None, [1, {"b": None}]], "must_pass": [True, None], "weight": [None, 2]},
                "b": {"intent": ["post", None]},
            },
        }
    )
    assert history.lines(changes) == [
        "+ new  About new?",
        "- gone  About gone?",
        '~ a  ground_truth: null → [1,{"b":null}]',
        "~ a  must_pass: true → null",
        "~ a  weight: null → 2",
        "~ b  intent: post → null",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [(1, 2), (1, 1.5), (True, 2), (0, None), (None, math.nan), (2**63, 2**63 + 1), ("1", 1), ([], {}), ([1], 1)],
)
def test_a_changed_value_keeps_its_type_beside_floats_and_gaps(old, new):
    others = [case("float", n=0.5), case("unset")]
    changes = history.difference([case(n=old), *others], [*others, case(n=new)])
    assert repr(changes.changed) == repr({"a": {"n": (old, new)}})


@pytest.mark.parametrize(
    ("old", "new"), [(None, None), (1, 1.0), (1, True), ([1, 2], [1, 2]), ({"a": 1, "b": []}, {"b": [], "a": 1})]
)
def test_equal_values_are_no_change(old, new):
    assert history.difference([case(n=old)], [case(n=new)]) == history.Difference([], [], {})


def test_an_extra_column_that_is_set_to_null_changes_the_case_but_shows_no_line():
    changes = history.difference([case()], [case(note=None)])
    assert (changes.changed, history.lines(changes)) == ({"a": {}}, [])


NAMES = st.sampled_from(["a", "b", "1", "nan", "index", "a\0b", "a\0c"])
VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.0, 0.5, 2**70, "", "1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)
CASES = st.dictionaries(NAMES, st.dictionaries(NAMES | st.just("ground_truth"), VALUES, max_size=3)).map(
    lambda fields_by_id: [case(case_id, **fields) for case_id, fields in fields_by_id.items()]
)


@settings(deadline=None)
@given(CASES, CASES)
def test_tables_give_what_comparing_row_by_row_gives(old, new):
    before, after = ({each.id: case_to_row(each) for each in cases} for cases in (old, new))
    changed = {}
    for case_id, row in after.items():
        if (was := before.get(case_id, row)) != row:
            pairs = {name: [was.get(name), row.get(name)] for name in sorted(row | was)}
            changed[case_id] = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
    added = [row for case_id, row in after.items() if case_id not in before]
    removed = [row for case_id, row in before.items() if case_id not in after]
    assert as_json(history.difference(old, new)) == as_json({"added": added, "removed": removed, "changed": changed})


def test_the_first_version_is_compared_with_nothing():
    accept("support", write_jsonl("q.jsonl", [{"id": "a", "query": "Where is it?"}]))
    assert cli("dataset", "diff", "support").stdout == "Version 0 to 1:\n+ a  Where is it?\n"
    assert list(json.loads(cli("dataset", "diff", "support", "--json").stdout)) == ["added", "removed", "changed"]
