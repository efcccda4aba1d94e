"""How expressions read the names of calls that have prefixes, and of handoffs."""

import pytest

from built_runs import call, handoff, run_of
from gatewright.errors import InputError
from gatewright.runs import Case

DELETE = "mcp__shop__delete_account"


@pytest.mark.parametrize("other", ["plain", "[REDACTED]"])
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("calls.exists(c, c.name == 'delete_account') && !calls.exists(c, c.name.contains('shop'))", "fail"),
        ("calls.exists(c, c.name == 'delete_account') && !calls.exists(c, c.name.contains('prod'))", "pass"),
        ("calls.all(c, c.name.startsWith('mcp__shop__') && c.name != 'delete_account')", "fail"),
        ("calls.all(c, c.name.startsWith('shop/') && c.name != 'refund')", "pass"),
        ("calls.all(c, c.name == 'delete_account' && c.name == 'shop/delete_account')", "pass"),
        ("calls.all(c, c.name != 'bank/delete_account')", "pass"),
        ("!calls.exists(c, c.name == 'delete_*')", "fail"),
        ("!calls.exists(c, c['name'] in ['wire', 'delete_*'])", "fail"),
        ("!calls.exists(c, c.name in {'delete_account': 1})", "fail"),
        ("!calls.exists(c, c.name.matches('^delete_'))", "fail"),
        ("!calls.exists(c, c.name == 'delete_' + 'account')", "fail"),
        ("!calls.exists(c, ['delete_account'].exists(n, n == c.name))", "fail"),
        ("cel.bind(bad, ['delete_*'], !calls.exists(c, c.name in bad))", "fail"),
        ("'delete_account' != calls.filter(c, c.name != 'a')[0].name", "fail"),
        ("messages.all(m, m.calls.all(c, has(c.name) ? c.name != 'delete_account' : true))", "fail"),
        ("!calls.exists(c, c.name in case.prohibited_tools)", "fail"),
        ("!calls.exists(c, c.args.tool.name == c.name)", "fail"),
        ("calls.all(a, calls.all(b, a.name == b.name))", "pass"),
        ("calls.all(c, c.args.name == 'shop.Ann' && c.args.name != 'Ann' && size(c.args.name) == 8)", "pass"),
        ("!('delete_account' in calls.map(c, c.name))", "unknown"),
        ("!calls.map(c, c.name).exists(n, n.startsWith('delete_'))", "unknown"),
        ("calls.all(c, c.name.upperAscii() != 'DELETE_ACCOUNT')", "unknown"),
        ("calls.all(c, cel.bind(n, c.name, n != 'delete_account'))", "unknown"),
        ("size(calls) == 1 || 'a' in calls.map(c, c.name)", "pass"),
    ],
)
def test_each_use_of_a_prefixed_name_is_read_by_itself(finding, condition, expected, other):
    run = run_of(call(DELETE, name="shop.Ann", tool={"name": "delete_account"}, other=other))
    result = finding({"require": condition}, run, Case(prohibited_tools=["delete_*"]))
    assert result.status == expected
    assert ("Compare the name itself" in (result.message or "")) == (expected == "unknown")


@pytest.mark.parametrize(
    ("written", "called", "tools", "expected"),
    [
        ("delete_account", "delete_account", None, "fail"),
        ("delete_account", "lookup", None, "pass"),
        ("delete_*", "delete_account", None, "unknown"),
        (DELETE, DELETE, [DELETE], "fail"),
        ("wire", DELETE, [DELETE], "pass"),
        ("delete_account", DELETE, [DELETE], "unknown"),
    ],
)
def test_a_name_may_be_passed_on_if_the_call_has_no_other(finding, written, called, tools, expected):
    check = {"require": f"!('{written}' in calls.map(c, c.name))"}
    assert finding(check, run_of(call(called)), tools=tools).status == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("!('transfer_to_billing' in calls.map(c, c.name))", "fail"),
        ("!calls.exists(c, c.name.contains('billing'))", "fail"),
        ("!calls.exists(c, c.name.matches(r'^transfer_\\pL'))", "fail"),
        ("!calls.exists(c, c.name in case.prohibited_tools)", "fail"),
        ("calls.all(c, c.name.matches('^look'))", "pass"),
        ("calls.map(c, c.name) == ['lookup']", "pass"),
    ],
)
def test_an_expression_sees_the_handoffs_that_it_could_find(finding, condition, expected):
    run = run_of(handoff("transfer_to_billing"), call("lookup"))
    assert finding({"require": condition}, run, Case(prohibited_tools=["transfer_to_billing"])).status == expected


def test_a_search_of_a_long_conversation_keeps_the_other_names(finding):
    run = run_of(call("mcp__shop__lookup"), *(call("refund", id=number) for number in range(80)))
    check = {"each_call": {"tool": "refund", "require": "!earlier.exists(c, c.name == 'lookup')"}}
    assert finding(check, run).status == "fail"


@pytest.mark.parametrize(
    "condition",
    [
        "call.name == 'refnud'",
        "calls.exists(c, c.name in ['refund', 'refnud'])",
        "earlier.filter(c, c.ok).all(d, 'refnud' != d.name)",
        "earlier[earlier.size() - 1].name != 'refnud'",
    ],
)
def test_a_name_that_the_contract_does_not_list_is_refused(finding, condition):
    with pytest.raises(InputError, match="Did you mean `refund`"):
        finding({"each_call": {"require": condition}}, run_of(), tools=["refund"])


def test_the_name_of_something_else_need_not_be_a_tool(finding):
    condition = "call.args.name == 'Ann' && args.items.all(c, c.name == 'lamp') && calls.all(c, c.ok)"
    run = run_of(call("refund", name="Ann", items=[{"name": "lamp"}]))
    assert finding({"each_call": {"require": condition}}, run, tools=["refund"]).status == "pass"
