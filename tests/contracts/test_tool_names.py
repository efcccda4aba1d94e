"""Tool names across prefixes, globs, near misses and handoffs."""

from pathlib import Path

import pytest

from built_runs import call, handoff, run_of
from gatewright.contracts import load_contract
from gatewright.contracts.near_misses import nearly_matches
from gatewright.contracts.tool_names import ToolSet
from gatewright.contracts.weakening import loosened
from gatewright.errors import InputError
from gatewright.runs import Action, Case
from kit import GOOD, LIMIT, ROOT, configure, gate, one, questions, recorded, write_contract, write_jsonl

PREFIXED = ["mcp__shop__refund", "functions.refund", "Shop-refund", "shop/refund", "shop:refund", "shop___refund"]


@pytest.mark.parametrize(
    ("written", "called"),
    [
        *(("refund", name) for name in PREFIXED),
        *(("ref*", name) for name in PREFIXED),
        ("delete_account", "shop-delete_account"),
        ("get-order", "mcp__my-shop__get-order"),
        ("mcp__shop__refund", "Shop-refund"),
        ("shop/*", "mcp__shop__refund"),
        ("mcp__*", "mcp__shop__refund"),
        ("odd[name]", "odd[name]"),
        ("mcp__shop", "mcp__shop__refund"),
        ("*delete*", "delete.user"),
    ],
)
def test_a_name_means_a_call(written, called):
    assert called in ToolSet([written])


@pytest.mark.parametrize(
    ("written", "called"),
    [
        *(("refund", name) for name in ("undo_refund", "undo-refund", "Undo-refund", "partial-refund", "refund.undo")),
        ("process_refund", "undo-process_refund"),
        ("refund", "Get-refund"),
        ("refund", "Refund"),
        ("mcp__shop__refund", "mcp__bank__refund"),
        ("mcp__shop__refund", "refund"),
        ("shop/refund", "mcp__bank__shop__refund"),
        ("functions.refund", "mcp__bank__refund"),
        ("shop/*", "refund"),
        ("mcp__shop", "mcp__shopping__refund"),
        ("get_*", "get_stuff.delete_all"),
    ],
)
def test_a_name_does_not_mean_another_tool(written, called):
    assert called not in ToolSet([written])


def test_a_set_gives_its_names_as_written_and_its_operators_give_exact_sets():
    tools = ToolSet(["refund", "get_*"])
    assert sorted(tools) == ["get_*", "refund"]
    assert "shop.lookup" not in frozenset({"lookup", "refund"}) - tools


@pytest.mark.parametrize("name", PREFIXED)
@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ({"forbidden_tools": "refund"}, "fail"),
        ({"forbidden_tools": "writes"}, "fail"),
        ({"forbidden_tools": "from_case"}, "fail"),
        ({"allowed_tools": "refund"}, "pass"),
        ({"allowed_tools": "from_case"}, "pass"),
        ({"must_call": "ref*"}, "pass"),
        ({"each_call": LIMIT["each_call"]}, "fail"),
        ({"order": ["lookup", "refund"]}, "fail"),
        ({"max_calls": {"tool": "refund", "count": 0}}, "fail"),
        ({"trajectory": "exact_match"}, "pass"),
        ({"valid_arguments": True}, "fail"),
        ({"require": "calls.all(c, c.ok)"}, "fail"),
        ({"require": "!calls.exists(c, c.name == 'refund')"}, "fail"),
        ({"require": "!calls.exists(c, c.name in ['lookup', 'refund'])"}, "fail"),
        ({"each_call": {"require": "'refund' != call.name"}}, "fail"),
        ({"each_call": {"require": "!call.name.startsWith('ref')"}}, "fail"),
    ],
)
def test_every_check_sees_through_a_prefix(finding, check, expected, name):
    refund = {"writes": True, "fails_when": "result == 'done'", "parameters": {"required": ["order"]}}
    case = Case(
        prohibited_tools=["ref*"], allowed_tools=["refund"], expected_actions=[Action("refund", {"amount": 950})]
    )
    run = run_of(call(name, amount=950))
    assert finding(check, run, case, tools={"refund": refund, "lookup": {}}).status == expected


@pytest.mark.parametrize("condition", ["call.name.startsWith('mcp__shop__')", "call.name.contains('shop')"])
def test_an_expression_still_sees_a_prefix_that_it_asks_about(finding, condition):
    assert finding({"each_call": {"require": condition}}, run_of(call("mcp__shop__refund"))).status == "pass"


def test_a_prefix_that_an_expression_rules_out_is_not_hidden_from_it(finding):
    check = {"each_call": {"require": "call.name == 'refund' && !call.name.startsWith('mcp__bank__')"}}
    assert [finding(check, run_of(call(f"mcp__{server}__refund"))).status for server in ("shop", "bank")] == [
        "pass",
        "fail",
    ]


def test_two_listed_tools_are_never_the_same_and_listing_one_apart_is_a_weakening(finding):
    tools = ["refund", "mcp__bank__refund"]
    assert finding({"allowed_tools": "refund"}, run_of(call(tools[1])), tools=tools).status == "fail"
    old, new = (load_contract(write_contract(LIMIT, tools=listed)) for listed in (tools[:1], tools))
    assert list(loosened(old, new)) == [(None, "The tool mcp__bank__refund is now listed apart from refund.")]


def test_a_glob_that_matches_no_listed_tool_is_refused(finding):
    with pytest.raises(InputError, match="not among the contract's tools"):
        finding({"forbidden_tools": "delet_*"}, run_of(), tools=["delete_account"])


def test_a_prefixed_call_is_listed_and_seen_and_counts_in_tool_use():
    run = recorded("c", ("mcp__shop__refund", {"amount": 5}), expected_actions=["refund"], allowed_tools=["ref*"])
    record = gate([LIMIT], [run], tools=["refund"])
    assert record["decision"] == "PASS"
    assert record["tool_use"]["selection"]["pass"] == record["tool_use"]["path"]["pass"] == 1
    checked = one("contract", "check", write_jsonl("r.jsonl", [run]), "--contract", write_contract(LIMIT))
    assert (list(checked["fired"]), checked["unseen_tools"]) == (["LIMIT"], {})


@pytest.mark.parametrize(
    ("tools", "runs"),
    [
        ({"shop.look": {}}, True),
        ({"look": {}}, False),
        ({"*": {}}, False),
        ({"shop.look": {}, "shop.*": {"writes": True}}, False),
    ],
)
def test_only_its_exact_name_makes_a_real_tool_read_only(tools, runs):
    Path("agent.py").write_text(
        "def look(): open('ran', 'w').close()\ndef answer(turn):\n    turn.call('shop.look')\n    return 'good'\n"
    )
    configure(tools={"shop.look": "agent.py:look"}, shadow=True)
    gate([GOOD], "python:agent.py:answer", None, "--dataset", questions(1), tools=tools)
    assert Path("ran").exists() == runs


@pytest.mark.parametrize(
    ("written", "called"),
    [
        *(
            ("delete_account", name)
            for name in ("Delete_Account", "delete-account", "deleteAccount", "shop_delete_account", "deleteaccount")
        ),
        ("delete_acount", "mcp__shop__delete_account"),
        ("delte_account", "delete_account"),
        ("gte_order", "get_order"),
        ("refund", "shop-refund"),
        ("refund", "functions.refund:0"),
        ("refund", "refund<|channel|>commentary"),
        ("mcp__shop__refund", "refund"),
        ("mcp__shpo__refund", "mcp__shop__refund"),
        ("delete_*", "DeleteAccount"),
        ("delete_*", "shop_delete_account"),
        ("delet_*", "delete_account"),
        ("*delete*", "DeleteAccount"),
    ],
)
def test_names_that_nearly_match(written, called):
    assert nearly_matches(written, called)


@pytest.mark.parametrize(
    ("written", "called"),
    [
        ("set_order", "get_order"),
        ("refund", "undo_refund"),
        ("refund", "get_refund"),
        ("refund", "refund_status"),
        ("lock_card", "unlock_card"),
        ("activate", "deactivate"),
        ("increase_limit", "decrease_limit"),
        ("delete_card", "delete_cart"),
        ("pay_v1", "pay_v2"),
        ("mcp__shop__refund", "mcp__bank__refund"),
        ("mcp__shop__*", "mcp__bank__refund"),
        ("set_*", "get_order"),
        ("退款", "查询"),
        ("a", "b"),
    ],
)
def test_real_pairs_do_not_nearly_match(written, called):
    assert not nearly_matches(written, called)


def test_no_two_tools_of_the_shipped_contracts_nearly_match():
    names = {name for path in (ROOT / "contracts").glob("*.yaml") for name in load_contract(path).tools or ()}
    assert "update_reservation_baggages" in names
    assert [(a, b) for a in names for b in names if a != b and nearly_matches(a, b)] == []


@pytest.mark.parametrize(
    "check",
    [
        {"forbidden_tools": "delete_acount"},
        {"forbidden_tools": "from_case"},
        {"each_call": {"tool": "delete_acount", "require": "false"}},
        {"order": ["confirm", "delete_acount"]},
        {"max_calls": {"tool": "delete_acount", "count": 0}},
    ],
)
def test_a_near_miss_in_a_prohibition_names_both_tools(check):
    run = recorded("c", ("delete_account", {}), prohibited_tools=["delete_acount"])
    (reason,) = gate([GOOD, {"id": "X", "class": "C3", **check}], [run])["reasons"]
    assert (reason["treatment"], reason["clause"]) == ("review", "X")
    assert "`delete_acount`" in reason["message"] and "`delete_account`" in reason["message"]


def test_a_name_that_matches_a_call_of_another_run_is_no_near_miss():
    runs = [recorded("a", ("refund", {"amount": 5})), recorded("b", ("refunds", {}))]
    assert gate([LIMIT], runs)["decision"] == "PASS"


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ({"forbidden_tools": "transfer_*"}, "fail"),
        ({"must_call": {"tool": "transfer_to_billing", "where": "args.why == 'money'"}}, "pass"),
        ({"each_call": {"tool": "transfer_to_billing", "require": "size(earlier) == 1"}}, "pass"),
        ({"order": ["lookup", "transfer_to_billing", "transfer_to_refunds", "refund"]}, "pass"),
        ({"order": ["refund", "transfer_to_billing"]}, "fail"),
        ({"order": ["transfer_to_billing", "lookup"]}, "fail"),
        ({"order": ["transfer_to_refunds", "transfer_to_billing"]}, "fail"),
        ({"max_calls": {"tool": "transfer_*", "count": 1}}, "fail"),
        ({"each_call": {"tool": "refund", "require": "earlier.exists(c, c.name == 'transfer_to_billing')"}}, "pass"),
        ({"max_calls": {"count": 2}}, "pass"),
        ({"max_parallel_calls": 1}, "pass"),
        ({"allowed_tools": ["lookup", "refund"]}, "pass"),
        ({"each_call": {"require": "size(calls) == 2 && size(earlier) < 2 && size(args) == 0"}}, "pass"),
    ],
)
def test_only_a_check_that_names_a_handoff_sees_it(finding, check, expected):
    handoffs = handoff("transfer_to_billing", why="money"), handoff("transfer_to_refunds")
    assert finding(check, run_of(call("lookup"), *handoffs, call("refund"))).status == expected


@pytest.mark.parametrize("mode", ["exact_match", "in_order_match"])
@pytest.mark.parametrize(
    ("actions", "expected"),
    [(["refund"], "pass"), (["transfer_to_billing", "refund"], "pass"), (["refund", "transfer_to_billing"], "fail")],
)
def test_an_expected_handoff_has_its_place(finding, mode, actions, expected):
    run = run_of(handoff("transfer_to_billing"), call("refund"))
    assert finding({"trajectory": mode}, run, Case(expected_actions=actions)).status == expected


def test_a_handoff_made_together_with_a_call_is_not_before_it(finding):
    run = run_of([handoff("transfer_to_billing"), call("refund")])
    assert finding({"order": ["transfer_to_billing", "refund"]}, run).status == "fail"


@pytest.mark.parametrize(
    ("written", "called", "tools", "expected"),
    [
        ("mcp__shpo__refund", "mcp__shop__refund", ["refund"], "REVIEW"),
        ("shop/refund", "refund", ["refund"], "REVIEW"),
        ("from_case", "delete_account", ["delete_account"], "REVIEW"),
        ("from_case", "delete_account", ["delete_account", "delete_acount"], "PASS"),
        ("refund", "mcp__shop__refunds", ["refund", "refunds"], "PASS"),
        ("delete_*", "shop_delete_log", ["delete_account", "shop_delete_log"], "PASS"),
        ("mcp__shop", "mcp__shop__refund", ["mcp__shop", "mcp__shop__refund"], "BLOCK"),
    ],
)
def test_only_listing_both_names_rules_out_a_near_miss(written, called, tools, expected):
    run = recorded("c", (called, {}), prohibited_tools=["delete_acount"])
    assert gate([{"id": "X", "class": "C3", "forbidden_tools": written}], [run], tools=tools)["decision"] == expected


def test_watch_reports_a_near_miss_once_unless_the_name_matches_a_call():
    runs = [recorded(str(number), ("delete_account", {}), ("refunds", {})) for number in range(3)]
    runs.append(recorded("last", ("refund", {"amount": 5})))
    contract = write_contract(LIMIT, {"id": "X", "class": "C3", "forbidden_tools": "delete_acount"})
    (problem,) = one("watch", write_jsonl("r.jsonl", runs), "--contract", contract)["problems"]
    assert problem.startswith("X: `delete_acount` matches no call, but the agent called “delete_account”.")


NOT_NAMES = ["wipe, wire", "wipe|wire", "wipe_all wire_money", "wipe()", "wipe_{a,b}", "wipe_.*", "^wipe$"]


@pytest.mark.parametrize("name", NOT_NAMES)
def test_what_is_not_one_name_is_refused_in_a_clause_and_unknown_in_a_case(finding, name):
    with pytest.raises(InputError, match="as a list"):
        finding({"forbidden_tools": name}, run_of())
    result = finding({"forbidden_tools": "from_case"}, run_of(call("wipe")), Case(prohibited_tools=[name]))
    assert result.status == "unknown" and "as a list" in result.message


def test_a_real_name_may_have_spaces_and_a_listed_one_anything(finding):
    assert finding({"forbidden_tools": "Search the web"}, run_of(call("Search the web"))).status == "fail"
    assert finding({"forbidden_tools": "Pay (EU)"}, run_of(call("Pay (EU)")), tools=["Pay (EU)"]).status == "fail"


@pytest.mark.parametrize(
    "check", [{"forbidden_tools": ["from_case", "wire"]}, {"max_calls": {"tool": "from_case", "count": 0}}]
)
def test_from_case_is_refused_where_it_would_be_taken_for_a_tool(finding, check):
    with pytest.raises(InputError, match="must stand alone"):
        finding(check, run_of())


@pytest.mark.parametrize(("called", "expected"), [("wipe", "unknown"), ("wire", "fail")])
def test_a_case_that_prohibits_writes_never_passes_if_no_tool_writes(finding, called, expected):
    case = Case(prohibited_tools=["writes", "wire"])
    assert finding({"forbidden_tools": "from_case"}, run_of(call(called)), case).status == expected
