import copy
import dataclasses
import inspect
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pytest

import gatewright
from gatewright.cli import main
from gatewright.gating.plan import GateOptions, make_plan
from gatewright.project import Project
from kit import GOOD, LIMIT, OVER, cli, configure, questions, recorded, write_contract, write_jsonl
from spans import arrive, turn


@pytest.fixture(autouse=True)
def contract(empty_project):
    configure(contract=write_contract(LIMIT, GOOD))


def test_every_public_name_is_there():
    assert all(getattr(gatewright, name) for name in gatewright.__all__) and dir(gatewright) == sorted(
        gatewright.__all__
    )
    assert gatewright.__version__ == version("gatewright") and gatewright.__version__ in cli("--version").stdout
    assert not hasattr(gatewright, "Gate")


@pytest.mark.parametrize("name", ["gate", "harvest", "curate", "promote", "watch"])
def test_each_function_takes_its_commands_options_by_name(name):
    options = {option.name.removesuffix("_folder") for option in main.get_command(None, name).params} - {"as_json"}
    parameters = inspect.signature(getattr(gatewright, name)).parameters
    assert parameters.keys() - {"now"} == options
    with pytest.raises(TypeError, match="datset"):
        getattr(gatewright, name)(datset="support")


def test_the_whole_loop():
    arrive(turn(0, "Refund the sofa", OVER), turn(1, "Where is my parcel?"))
    assert gatewright.harvest(Path("live.jsonl"), limit=5).kept == 2
    curated = gatewright.curate(
        "support", write_jsonl("more.jsonl", [{"query": "Do you sell lamps?", "team": "sales"}])
    )
    assert isinstance(curated, gatewright.CurateResult) and curated.to_dict()["queued"] == 3
    assert gatewright.promote("support", all=True, reviewer="Kim").version == 1

    def generous(turn):
        if "sofa" in turn.query:
            turn.call(*OVER)
        return [{"role": "assistant", "content": "good"}]

    decision = gatewright.gate(candidate=generous, dataset="support", out=Path("out"))
    assert (decision.decision, decision.exit_code, decision.candidate.agent) == ("BLOCK", 1, "generous")
    assert gatewright.promote("support", decision=Path("out"), reviewer="Kim").version == 2
    cases = gatewright.load_dataset("support@1").to_pandas()
    assert cases.origin.value_counts().to_dict() == {"trace": 2, "expert": 1} and cases.team.dropna().tolist() == [
        "sales"
    ]
    assert gatewright.watch("live.jsonl").table("rates").set_index("clause")["fail"]["LIMIT"] == 1


def test_a_decision_gives_its_trials_wherever_it_was_read_from():
    runs = write_jsonl("runs.jsonl", [recorded("a", OVER, usage={"cost": 0.5}), recorded("b")])
    decision = gatewright.gate(candidate=runs, out="out")
    copies = gatewright.load_decision(), gatewright.load_decision(decision.id[-8:]), gatewright.load_decision("out")
    for same in (decision, *copies):
        table = same.to_pandas().set_index("case_id")
        assert same == decision and table.status.to_dict() == {"a": "failed", "b": "passed"}
        assert table["clause.LIMIT"].tolist() == ["fail", "not_applicable"] and table.cost.sum() == 0.5
    assert isinstance(decision.trials()[0].findings[0], gatewright.Finding)
    assert gatewright.gate(candidate=write_jsonl("fine.jsonl", [recorded("b")])).table("reasons").clause.empty
    assert pickle.loads(pickle.dumps(decision)) == copy.deepcopy(decision) == decision


def test_gates_in_threads_keep_their_own_agents():
    cases = questions(5, must_pass=True)

    def verdict(reply):
        return gatewright.gate(candidate=lambda turn: [{"role": "assistant", "content": reply}], dataset=cases).decision

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(verdict, ["good", "bad"] * 4)) == ["PASS", "BLOCK"] * 4


def test_a_plan_is_frozen_and_scoring_leaves_it_as_it_was():
    plan = make_plan(Project(), GateOptions(candidate=write_jsonl("runs.jsonl", [recorded("a", OVER)])))
    before = copy.deepcopy(plan.recorded)
    assert plan.scorer.score_trials(plan.recorded["candidate"].trials, plan.cases)[0].findings[0].status == "fail"
    assert plan.recorded == before
    with pytest.raises(dataclasses.FrozenInstanceError):
        plan.dataset = None


def test_the_imports_of_a_project_that_the_first_release_started_still_work():
    code = "from gatewright import ToolError, Turn; from gatewright.runs import Case, Run"
    subprocess.run([sys.executable, "-c", code], check=True)
