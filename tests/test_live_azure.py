"""The stand-in's checks, on a real project. They spend tokens, and run only when GATEWRIGHT_LIVE_AZURE is set.

It names a gatewright.yaml with `foundry`, `judge`, `traces.app_insights` and a `foundry:` candidate. Set
GATEWRIGHT_LIVE_COHERENCE to the version of builtin.coherence. Sign in first, with `az login`.
"""

import os
import shutil

import pytest

from kit import accept, cli, decide, gate, json_lines, one, recorded, refused, tally, write_contract, write_jsonl

SETTINGS = os.environ.get("GATEWRIGHT_LIVE_AZURE")
REPLIES = {"id": "REPLIES", "class": "C1", "require": "size(reply) > 0"}
ANSWERED = [recorded("c", query="What is the capital of France?", reply="The capital of France is Paris.")]

pytestmark = pytest.mark.skipif(not SETTINGS, reason="GATEWRIGHT_LIVE_AZURE is not set")


@pytest.fixture(autouse=True)
def real_project(empty_project, monkeypatch):
    monkeypatch.delenv("GATEWRIGHT_AZURE_TOKEN")
    shutil.copy(SETTINGS, "gatewright.yaml")
    write_jsonl("cases.jsonl", [{"query": "Hello. What can you help me with?"}])


def test_doctor_finds_every_endpoint_and_role():
    assert all(
        found["ok"] for found in json_lines("doctor", code=None) if found["check"] not in ("contract", "dataset")
    )


def test_the_agent_answers_and_a_wrong_version_stops_the_gate():
    options = ("--contract", write_contract(REPLIES), "--dataset", "cases.jsonl", "--baseline", "none")
    record = decide(*options)
    assert record["decision"] == "PASS" and record["candidate"]["usage"]["input_tokens"]
    assert "version" in refused("gate", *options, "--candidate", "foundry:no-such-agent:1")


def test_a_rubric_and_a_foundry_evaluator_give_verdicts():
    coherence = {"evaluator": "builtin.coherence", "version": os.environ["GATEWRIGHT_LIVE_COHERENCE"]}
    clauses = [{"id": "R", "class": "C1", "judge": "relevance"}, {"id": "F", "class": "C1", "foundry": coherence}]
    record = gate(clauses, ANSWERED, "none")
    assert (tally(record, "R"), tally(record, "F")) == ({"pass": 1}, {"pass": 1})


def test_traces_are_read_from_application_insights():
    assert one("harvest", "--limit", 1, "--contract", write_contract(REPLIES))["read"]


def test_a_dataset_is_published():
    accept("gatewright-test", "cases.jsonl")
    assert "gatewright-test" in cli("dataset", "publish", "gatewright-test").stdout
