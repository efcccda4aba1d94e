import io
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Struct

from gatewright.datasets.queue import Entry
from gatewright.errors import StoreError
from gatewright.monitoring.scores import Score
from gatewright.runs import Case, Trial
from gatewright.store import parquet
from gatewright.store.parquet import BATCH_ROWS, from_parquet, read_metadata, to_parquet, to_table
from kit import GOOD, ROOT, gate, questions

RELEASED = ROOT / "tests/format_1"
KIND_OF_FOLDER = {
    "datasets": Case,
    "work/queue": Entry,
    "work/candidates": Entry,
    "work/trials": Trial,
    "work/watch": Score,
}


class Row(Struct):
    text: str | None = None
    whole: int | None = None
    real: float | None = None
    flag: bool | None = None
    json: Any = None


SCHEMA = pa.schema({"text": "string", "whole": "int64", "real": "float64", "flag": "bool", "json": "string"})


def read_back(*rows):
    data = to_parquet(rows, Row)
    assert pq.read_schema(io.BytesIO(data)) == SCHEMA
    return from_parquet(data, Row, "rows")


def assert_kept(*rows):
    """Compare by repr, which tells 1 from 1.0 and true, and takes NaN for itself."""
    assert repr(read_back(*rows)) == repr(list(rows))


def test_no_rows_still_have_their_columns_and_footer():
    assert read_back() == [] and to_table([], Row).schema == SCHEMA
    assert read_metadata(to_parquet([], Row, {"note": "empty"}), "rows") == {"format": 1, "note": "empty"}


def test_columns_of_nothing_but_none_keep_their_types():
    assert_kept(Row(), Row())


@pytest.mark.parametrize("real", [math.nan, math.inf, -math.inf, -0.0, 5e-324, sys.float_info.max, 0.1 + 0.2, 1e22])
def test_a_float_is_kept_exactly(real):
    assert_kept(Row(real=real), Row())


def test_nan_and_infinity_inside_json_become_null():
    assert read_back(Row(json=[math.nan, {"a": math.inf}])) == [Row(json=[None, {"a": None}])]


@pytest.mark.parametrize(
    "text",
    [
        *["", "a\0b", "".join(map(chr, range(32))), "\x7f\x85\u2028\u2029", "\ufeffmark", "\\u0000", '"}\n{"', "🙏"],
        *["2027-01-04", "2027-01-04T10:00:00Z", "007", "1e5", "-0", "NaN", "null", "true", "[1]"],
    ],
    ids=ascii,
)
def test_text_stays_the_same_text(text):
    assert_kept(Row(text=text, json=text), Row(text=text, json={text: [text]}))


@pytest.mark.parametrize("whole", [2**53 + 1, 2**63 - 1, -(2**63)])
def test_a_large_integer_is_not_rounded(whole):
    assert_kept(Row(whole=whole, json=[whole, whole**3]), Row())


@pytest.mark.parametrize(
    "row", [Row(whole=2**63), Row(whole=-(10**30)), Row(real=10**400), Row(text="\ud800"), Row(json=["\ud800"])]
)
def test_a_value_that_no_column_can_hold_is_refused(row):
    with pytest.raises(StoreError, match="cannot be stored"):
        to_parquet([row], Row)


def test_a_value_of_a_near_type_takes_the_type_of_its_column():
    rows = [
        Row(np.str_("a"), np.int64(4), np.float64(1.5), np.True_),
        Row("b", 2.0, 10**30, 0),
        Row("c", True, True, 1),
    ]
    assert repr(read_back(*rows)) == repr([Row("a", 4, 1.5, True), Row("b", 2, 1e30, False), Row("c", 1, 1.0, True)])


@pytest.mark.parametrize("length", [200_000, 499_900, 1_000_000, 20_000_000])
def test_a_huge_row_among_small_ones(length):
    huge = 'é"\n' + "x" * length
    rows = [Row("before", real=math.inf), Row(huge, 2**63 - 1, 0.1, True, [huge]), Row("after")] * 3
    is_kept = read_back(*rows) == rows  # A failed assert would print them.
    assert is_kept


def test_a_gate_stores_a_trial_of_several_megabytes():
    Path("agent.py").write_text("def answer(turn): return 'good ' * 500_000")
    assert gate([GOOD], "python:agent.py:answer", None, "--dataset", questions(1))["decision"] == "PASS"
    (path,) = Path(".gatewright/trials").rglob("*.parquet")
    (trial,) = from_parquet(path.read_bytes(), Trial, path.name)
    assert len(trial.run.reply) >= 2_499_999


def test_rows_keep_their_order_over_batches_and_blocks(monkeypatch):
    monkeypatch.setattr(parquet, "MAX_BLOCK_BYTES", 1000)
    assert_kept(*(Row(text=f"row\n{n}", whole=n, real=n / 7) for n in range(2 * BATCH_ROWS + 1)))


@settings(deadline=None)
@given(st.lists(st.builds(Row, st.none() | st.text(), st.integers(-(2**63), 2**63 - 1), st.floats(), st.booleans())))
def test_any_rows_are_kept(rows):
    assert_kept(*rows)


@pytest.mark.parametrize("footer", [None, b"[]", b"{}", b'{"format": "one"}'])
def test_a_file_without_a_known_footer_is_refused(footer):
    file = io.BytesIO()
    pq.write_table(SCHEMA.with_metadata({"gatewright": footer} if footer else {}).empty_table(), file)
    with pytest.raises(StoreError, match="Gatewright did not write it"):
        from_parquet(file.getvalue(), Row, "rows")


@pytest.mark.parametrize(("folder", "kind"), KIND_OF_FOLDER.items())
def test_a_released_file_is_written_again_with_the_same_schema_and_values(folder, kind):
    paths = list((RELEASED / folder).rglob("*.parquet"))
    assert paths
    for path in paths:
        data = path.read_bytes()
        again = to_parquet(from_parquet(data, kind, path.name), kind, read_metadata(data, path.name))
        released, rewritten = (pq.ParquetFile(io.BytesIO(file)).read() for file in (data, again))
        assert rewritten.select(released.column_names).equals(released, check_metadata=True)
        assert rewritten.column_names[: released.num_columns] == released.column_names  # New fields come last.


def test_writing_and_reading_import_no_pandas():
    script = """
import sys
from gatewright.monitoring.scores import Score
from gatewright.store.parquet import from_parquet, to_parquet
for rows in ([], [Score(trace_id="t", time=1.5)]):
    assert from_parquet(to_parquet(rows, Score), Score, "scores") == rows
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_writing_parquet_keeps_no_hold_on_the_rows():
    kind = msgspec.defstruct("Note", [("id", int), ("text", str)])
    rows = [kind(1, "a note " * 3 + str(sys.maxsize))]
    before = sys.getrefcount(rows[0].text)
    to_parquet(rows, kind)
    after = sys.getrefcount(rows[0].text)
    assert after == before
