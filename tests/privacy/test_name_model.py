from pathlib import Path

import pytest

from gatewright.privacy.name_model import FILES, FOLDER_VARIABLE, REVISION, fetch_model
from kit import start, write_jsonl

CACHED_MODEL = Path("hub/models--dslim--distilbert-NER")
OTHER_REVISION = "0123456789abcdef0123456789abcdef01234567"


@pytest.fixture(autouse=True)
def cache_whose_main_is_another_revision(empty_project, monkeypatch):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    (CACHED_MODEL / "refs").mkdir(parents=True)
    (CACHED_MODEL / "refs/main").write_text(OTHER_REVISION)


def snapshot(revision):
    folder = CACHED_MODEL / "snapshots" / revision
    folder.mkdir(parents=True)
    return folder


def cache_working_model(revision):
    folder = snapshot(revision)
    for name in FILES:
        (folder / name).symlink_to(fetch_model() / name)


def redact_offline():
    file = write_jsonl("q.jsonl", [{"query": "Please tell Ines Okafor that it is late."}])
    process = start("redact", file, HF_HUB_CACHE=str(Path("hub").absolute()), HF_HUB_OFFLINE="1")
    output, errors = process.communicate()
    return process.returncode, output, errors


def test_another_revision_is_not_used_even_if_it_is_the_only_one():
    cache_working_model(OTHER_REVISION)
    code, output, errors = redact_offline()
    assert (code, output) == (2, "")
    assert REVISION in errors


def test_the_pinned_revision_is_used_though_main_points_to_another():
    cache_working_model(REVISION)
    other = snapshot(OTHER_REVISION)
    for name in FILES:
        (other / name).write_text("not a model")
    code, output, errors = redact_offline()
    assert code == 0, errors
    assert "Please tell Anon" in output and "Okafor" not in output
