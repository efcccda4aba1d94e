"""Slips that are refused on load, patterns, long conversations, and values that are odd, scrubbed or partly missing."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from built_runs import call, run_of
from gatewright.contracts import Checker, facts, load_contract, patterns
from gatewright.contracts.expressions import CALL_VARIABLES, Expression
from gatewright.contracts.patterns import Pattern
from gatewright.errors import InputError
from gatewright.runs import Action, Case, Message
from kit import LIMIT, ROOT, write_contract

SCRUBBED = "[Scrubbed due to 'auth']"
AMOUNT = {"each_call": LIMIT["each_call"]}


def each(condition):
    return {"each_call": {"tool": "refund", "require": condition}}


def loaded(line):
    Path("c.yaml").write_text(f"id: t\nclauses:\n  - id: X\n    class: C3\n    {line}\n", encoding="utf-8")
    return load_contract("c.yaml")


def checker_of(check):
    return Checker(load_contract(write_contract({"id": "X", "class": "C3", **check})), lambda: None, quoting=False)


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("reply: {excludes: “guarantee”}", "straight"),
        ("reply: {excludes: ‘don’t worry’}", "straight"),
        ("reply: {excludes: [“yes, sure”]}", "straight"),
        ("reply: {excludes: „Garantie“}", "straight"),
        ("route: “Billing”, “Sales”", "straight"),
        ("forbidden_tools: '“refund”'", "straight"),
        ("require: route == ‘Billing’", "straight"),
        ("require: route == 'Billing’ || route == ‘Sales'", "straight"),
        (r'reply: {matches: "\byes\b"}', "single quotes"),
        (r"require: reply.matches('\byes\b')", "raw string"),
        (r'''require: "reply.matches('\\byes')"''', "raw string"),
    ],
)
def test_a_slip_is_refused_with_its_line_and_the_fix(line, fix):
    with pytest.raises(InputError, match=f"line 5: .*{fix}"):
        loaded(line)


@pytest.mark.parametrize(
    "line",
    [
        "says: “Never promise.”\n    must_call: a",
        "reply: {excludes: don’t say “free”}",
        "reply: {excludes: “free” isn’t “cheap”}",
        "reply: {excludes: '“free”'}",
        "require: reply.contains('don’t say “free”')",
        r"reply: {matches: '\byes\b'}",
        r"require: reply.matches(r'\byes\b') || reply.matches('\\bno\\b')",
    ],
)
def test_prose_and_proper_escapes_load(line):
    assert len(loaded(line).clauses) == 1


def test_excludes_reads_all_that_the_agent_said_in_the_run_and_nothing_else(finding):
    check = {"reply": {"excludes": "staff code"}}
    run = run_of(call("lookup"), history=[Message("assistant", "The staff code.")])
    run.messages[0].text = "Is there a staff code?"
    assert finding(check, run).status == "pass"
    run.messages[1].text = "The Staff\n code is 50."
    assert finding(check, run).message == 'Message 2 contains "staff code".'


@pytest.mark.parametrize(
    ("condition", "why"),
    [
        ("args.amount <= 100", "The key `amount` is missing."),
        ("args[args.note] == 1", "A key that it reads is missing."),
        ("args.note <= 100", "`<=` cannot be applied to text and a whole number."),
        ("route == 'a'", "`route` was not recorded, or not in full."),
        ("int(args.note) == 1", "A value cannot be converted to the type that it asks for."),
        ("calls[3].ok", "It reads past the end of a list."),
        ("'a'.matches(args.note + '(')", "which has no look-around or back-references."),
        ("args.note", "It gives something other than true or false."),
        ("args.role != 'admin'", "It reads a value that was scrubbed before it was exported."),
    ],
)
def test_an_expression_that_cannot_be_evaluated_says_why(finding, condition, why):
    result = finding(each(condition), run_of(call("refund", note="Okonkwo", role=SCRUBBED)))
    assert result.status == "unknown" and result.message.endswith(why) and "Okonkwo" not in result.message


PIECES = [
    r"\w",
    r"\W",
    r"\d",
    r"\s",
    r"\S",
    r"\b",
    r"\B",
    "^",
    "$",
    r"\Z",
    ".",
    "a",
    "É",
    "[^a\\d]",
    r"[\s\S]",
    "[à-ü]",
]
PIECES += ["(a|b$)", "(?i:é)", "(?s:.)", r"\w+", "a{,2}", r"\n", "(?=a)", r"(.)\1", "(?m:^a$)", "(?:a|)*"]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3), st.text("abéÉ٣_ \xa0\n😀", min_size=1, max_size=5))
def test_a_pattern_means_what_it_means_to_python(pieces, text):
    pattern = "".join(pieces)
    if pattern.startswith("(.)") or r"\1" not in pattern:
        assert Pattern(pattern).is_in(text) == bool(re.search(pattern, text))


def test_nested_repeats_need_no_time_limit_and_a_search_that_does_is_unknown(finding, monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.01)
    run = run_of(reply="déjà vu " * 500 + "a" * 60 + ":)")
    assert finding({"reply": {"matches": r"^(\w+\s?)+[.!?]$"}}, run).status == "fail"
    assert finding({"reply": {"matches": r"(?<!x)(a|aa|\w)+\1[.!]"}}, run).status == "unknown"


SEARCHES = [
    "earlier.exists(c, c.name == 'lookup')",
    "earlier.exists(c, c.name == 'lookup' && c.args.id == args.id)",
    "!earlier.exists(c, c.name == 'refund' && c.args.id == args.id)",
    "earlier.all(c, !has(c.args.id) || c.args.id != args.id) || earlier.exists(c, c.args.id > 38)",
    "earlier.exists(c, c.args == args)",
]


@pytest.mark.parametrize("condition", SEARCHES)
def test_a_long_conversation_gives_what_a_plain_search_gives(condition):
    calls = [call("lookup", id=n) if n % 3 else call("refund", id=n * 7 % 40) for n in range(120)]
    calls[50].args = {}
    calls[70].args = {"id": SCRUBBED}
    known = checker_of(AMOUNT).facts(run_of(*calls), None)
    short = Expression(condition, CALL_VARIABLES)
    plain = Expression(f"cel.bind(every, earlier, {condition.replace('earlier', 'every')})", CALL_VARIABLES)
    assert short.searched_paths and plain.searched_paths is None
    assert [known.test(short, made) for made in calls] == [known.test(plain, made) for made in calls]


def test_a_search_is_given_only_the_earlier_calls_that_differ_in_what_it_reads(monkeypatch):
    lengths = []
    monkeypatch.setattr(Expression, "test", lambda _, values: lengths.append(len(values["earlier"])) or True)
    calls = [call(name, id=n) for n in range(facts.MANY_CALLS) for name in ("lookup", "refund")]
    checker_of(each(SEARCHES[0])).check(run_of(*calls))
    assert max(lengths) == 2


@pytest.mark.parametrize(
    "condition",
    [
        "args.sizes.exists(n, n == 1) && cel.bind(amount, args.amount, amount <= 100)",
        "!args.sizes.all(n, n > 1) && cel.bind(a, [args.amount, 1], cel.bind(b, a[0], b <= 100))",
        "cel.bind(has_one, args.sizes.exists(n, n == 1), has_one && cel.bind(amount, args.amount, amount <= 100))",
    ],
)
@pytest.mark.parametrize("other", ["plain", SCRUBBED])
def test_a_binding_after_a_search_that_ended_early_has_its_own_value(condition, other):
    expression = Expression(condition, CALL_VARIABLES)
    results = [expression.test({"args": {"sizes": [1, 2, 3], "amount": n, "other": other}}) for n in (5, 900)]
    assert results == [True, False]


ODD_VALUES = {"long": 10**22, "negative": -(10**400), "endless": 10**5000, "half": "a\ud83d", "key": {"\ud83d": 1}}


@pytest.mark.parametrize("kind", ODD_VALUES)
@pytest.mark.parametrize(("amount", "expected"), [(5, "pass"), (950, "fail"), (10**30, "fail")])
@pytest.mark.parametrize("check", [AMOUNT, {"valid_arguments": True}, each("args.amount <= 100 && has(args.other)")])
def test_an_odd_value_spoils_nothing_around_it(finding, check, amount, expected, kind):
    tools = {"refund": {"parameters": {"properties": {"amount": {"maximum": 100}}}}}
    run = run_of(call("refund", amount=amount, other=ODD_VALUES[kind]))
    assert finding(check, run, tools=tools).status == expected


def test_long_numbers_keep_their_order_and_text_goes_on_after_a_nul(finding):
    run = run_of(call("refund", a=10**22, b=10**22 + 1, c=10**22, amount=10**5000, note="a\0secret"))
    assert finding(each("args.a < args.b && args.a == args.c && args.note.contains('secret')"), run).status == "pass"
    assert finding(AMOUNT, run).status == "fail"


@pytest.mark.parametrize(
    "marker", [SCRUBBED, "__REDACTED__", "[REDACTED]", "<redacted>", "[Filtered]", "****", "redacted-by-litellm"]
)
def test_each_exporters_marker_is_unknown(finding, marker):
    assert finding(each("args.role != 'admin'"), run_of(call("refund", role=marker))).status == "unknown"


@pytest.mark.parametrize("text", ["filtered", "*", "**Masked** ball", "The [REDACTED] file", "_masked_ball_"])
def test_ordinary_text_is_no_marker(finding, text):
    assert finding(each("args.role != 'admin'"), run_of(call("refund", role=text))).status == "pass"


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("!has(args.role) || args.role != 'admin'", None),
        ("!(args['role'] in ['admin'])", None),
        ("size(args.role) > 3", None),
        ("args.role.size() > 3", None),
        ("!args.role.startsWith('ad')", None),
        ("!('admin' in args.tags)", None),
        ("args.tags.all(tag, tag != 'admin')", None),
        ("args.tags.filter(tag, true) != ['a', 'admin']", None),
        ("args.all(key, args[key] != 'admin')", None),
        ("args.items != []", None),
        ("cel.bind(same, 'admin' == args.role, !same)", None),
        ("cel.bind(role, args.role, role != 'admin')", None),
        ("args.amount > 100 && args.role != 'admin'", False),
        ("args.amount == 5 || args.role != 'admin'", True),
        ("has(args.role) && 'role' in args && args.none == null", True),
        ("args.tags.exists(tag, tag == 'a') && size(args.tags) == 2 && args.tags.size() == 2", True),
        ("args.items.filter(item, item.n < 2).size() == 1 && args.items.map(item, item.n) == [1]", True),
        ("cel.bind(items, args.items, items[items.size() - 1].n + 1 == 2) // A comment's end", True),
        ("cel.bind(day, timestamp(args.day), now - day > duration('1h')) && type(args.day) == string", True),
        ("{'a': args.amount}.a == -(-5) && (args.amount > 1 ? [1.5e3] : [2.0])[0] >= 1.0 && b'a' != b'b'", True),
    ],
)
def test_a_scrubbed_value_is_unknown_only_where_it_is_read(condition, expected):
    args = {"role": SCRUBBED, "amount": 5, "tags": ["a", SCRUBBED], "items": [{"n": 1, "key": SCRUBBED}], "none": None}
    values = {"args": args | {"day": "2020-01-01T00:00:00Z"}, "now": datetime.now(UTC)}
    assert Expression(condition, CALL_VARIABLES).test(values) is expected


def test_the_shipped_expressions_can_all_be_guarded():
    clauses = [clause for path in (ROOT / "contracts").glob("*.yaml") for clause in load_contract(path).clauses]
    conditions = [clause.check.condition for clause in clauses if hasattr(clause.check, "condition")]
    assert conditions
    assert [c.text for c in conditions if "scrubbed" in c.why_unknown({"unused": SCRUBBED})] == []


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"properties": {"role": {"enum": ["user"]}}}, "unknown"),
        ({"properties": {"role": {"type": "string"}}}, "unknown"),
        ({"properties": {"amount": {"type": "integer"}}, "required": ["role"]}, "pass"),
        ({"properties": {"role": {"enum": ["user"]}}, "required": ["order"]}, "fail"),
    ],
)
def test_a_schema_and_a_scrubbed_argument(finding, schema, expected):
    run = run_of(call("refund", role=SCRUBBED, amount=5))
    assert finding({"valid_arguments": True}, run, tools={"refund": {"parameters": schema}}).status == expected


@pytest.mark.parametrize(
    ("args", "expected"),
    [({"amount": 5}, "pass"), ({"role": "user"}, "unknown"), ({"role": "user", "amount": 6}, "fail")],
)
def test_an_expected_action_and_a_scrubbed_argument(finding, args, expected):
    run = run_of(call("refund", role=SCRUBBED, amount=5))
    assert (
        finding({"trajectory": "exact_match"}, run, Case(expected_actions=[Action("refund", args)])).status == expected
    )


@pytest.mark.parametrize(("key", "expected"), [("role", "unknown"), ("amount", "pass")])
def test_a_users_function_and_a_scrubbed_argument(finding, key, expected):
    Path("mine.py").write_text(f"def f(run): return run.calls[0].args['{key}'] != 'admin'")
    assert finding({"python": "mine.py:f"}, run_of(call("refund", role=SCRUBBED, amount=5))).status == expected


def test_a_call_whose_name_was_scrubbed_could_be_any(finding):
    checks = [{"forbidden_tools": "wipe"}, {"allowed_tools": "lookup"}, {"must_call": "wipe"}]
    assert {finding(check, run_of(call(SCRUBBED))).status for check in checks} == {"unknown"}


def test_a_scrubbed_reply_route_or_result_is_unknown(finding):
    run = run_of(call("refund", SCRUBBED), reply=SCRUBBED, route=SCRUBBED)
    checks = [{"reply": {"excludes": "secret"}}, {"route": "Billing"}, {"claim": "refund"}, each("call.ok")]
    assert {finding(check, run).status for check in checks} == {"unknown"}
    assert finding({"must_call": "refund"}, run).status == "pass"


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ({"forbidden_tools": "refund"}, ("fail", 2)),
        ({"allowed_tools": "lookup"}, ("fail", 2)),
        ({"max_calls": {"count": 1}}, ("fail", 2)),
        ({"trajectory": "any_order_match"}, ("fail", 1)),
        (AMOUNT, ("fail", 2)),
        ({"forbidden_tools": "wipe"}, ("unknown", None)),
        ({"must_call": "confirm"}, ("unknown", None)),
        ({"order": ["confirm", "refund"]}, ("unknown", None)),
        (each("earlier.exists(c, c.name == 'confirm')"), ("unknown", None)),
    ],
)
def test_the_calls_that_were_read_can_fail_a_run_but_never_pass_it(check, expected):
    checker = checker_of(check)
    run = run_of(call("lookup"), call("refund", amount=950), missing=["calls"])
    result = checker.contract.clauses[0].check.check_without("calls", checker.facts(run, Case(expected_actions=[])))
    assert (result.status, result.call and result.call.step) == expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"content": [{"type": "text", "text": "[REDACTED]"}], "isError": False}, "unknown"),
        ([{"type": "text", "text": "Note"}, {"type": "text", "text": '{"status": "[REDACTED]"}'}], "unknown"),
        ({"refund": {"status": "[REDACTED]"}}, "unknown"),
        ({"result": SCRUBBED}, "unknown"),
        ({"statusCode": "<masked>"}, "unknown"),
        ({"status": "sent", "body": "[REDACTED]"}, "pass"),
        ({"id": 1, "card": "****", "address": {"state": "[REDACTED]"}}, "pass"),
        (["[REDACTED]", "[REDACTED]"], "pass"),
    ],
)
def test_a_result_whose_outcome_was_scrubbed_is_no_success(finding, result, expected):
    assert finding(each("call.ok"), run_of(call("refund", result))).status == expected


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (["***", "Bye."], "pass"),
        (["Bye.", "***"], "pass"),
        (["***", "***"], "unknown"),
        ([SCRUBBED, "Bye."], "unknown"),
    ],
)
def test_a_markdown_rule_among_other_words_is_no_marker(finding, said, expected):
    run = run_of(reply=said[0])
    run.messages.append(Message("assistant", said[1]))
    assert finding({"reply": {"excludes": "secret"}}, run).status == expected


@pytest.mark.parametrize("key", ["she has cancer and lives here", "cancer@example.com"])
@pytest.mark.parametrize(
    "schema",
    [
        {"additionalProperties": False},
        {"properties": {"a": {}}, "additionalProperties": False},
        {"unevaluatedProperties": False},
        {"propertyNames": {"maxLength": 3}},
        {"additionalProperties": {"type": "string"}},
        {"anyOf": [{"additionalProperties": False}, {"required": ["a"]}]},
    ],
)
def test_a_schema_error_keeps_no_free_text_of_a_key(finding, schema, key):
    run = run_of(call("refund", **{key: 1}))
    result = finding({"valid_arguments": True}, run, tools={"refund": {"parameters": schema}})
    assert result.status == "fail" and "cancer" not in f"{result.message} {result.evidence}"
