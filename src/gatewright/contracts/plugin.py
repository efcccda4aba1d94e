"""A kind of check that another package adds under the entry-point group `gatewright.checks`."""

import copy
import inspect
import math
from numbers import Real
from typing import Any

import msgspec
from msgspec import UnsetType

from gatewright.contracts.checks.base import ANY_CASE_FIELD, NOT_RECORDED, Check, CheckResult, Scope
from gatewright.contracts.facts import Facts
from gatewright.contracts.syntax import BUILT_IN_KEYS, contract_syntax
from gatewright.errors import quoted_exception, suggest
from gatewright.runs import Call, Json, Run
from gatewright.runs.case import CASE_FIELDS
from gatewright.user_code.plugins import Plugin, installed_plugins

PLUGIN_STATUSES = ("pass", "fail", "unknown", "not_applicable")
"""The statuses that a plugin may give. `error` is left out because, unlike `unknown`, it does not block."""


def check_plugins() -> dict[str, Plugin]:
    """Find the installed plugins, by key, without importing them. One that claims a built-in key is left out."""
    return {key: plugin for key, plugin in installed_plugins("checks").items() if key not in BUILT_IN_KEYS}


def load_check_class(plugin: Plugin) -> type[Check]:
    """Import a plugin, and refuse it unless it is a check whose value a contract can hold."""
    check_class = plugin.load()
    if not (isinstance(check_class, type) and issubclass(check_class, Check)):
        raise plugin.error("is not a subclass of `gatewright.Check`.")
    if inspect.iscoroutinefunction(check_class.check):
        raise plugin.error("has an `async` check. Write it without `async`.")
    try:
        optional_syntax = check_class.syntax | UnsetType
        msgspec.json.Decoder(optional_syntax)
        msgspec.json.schema(optional_syntax)
    except Exception as error:
        raise plugin.error(f"has a `syntax` that msgspec cannot read: {quoted_exception(error)}") from None
    return check_class


class PluginCheck(Check):
    """Stands between the checker and a plugin's check, so that a fault in the plugin is never a pass or a leak."""

    def __init__(self, value: Json, scope: Scope, plugin: Plugin) -> None:
        """Build the plugin's check from its value as the contract has it."""
        self._plugin = plugin
        self._key = plugin.entry_point.name
        check_class = load_check_class(plugin)
        scope.contract_tools = copy.deepcopy(scope.contract_tools)
        with plugin.blamed("could not be built. It raised"):
            self._check = check_class(self._converted(value, check_class.syntax, scope), scope)
            self._has_own_needs = _sets_needs(self._check)
            self.needs = self._valid_needs() if self._has_own_needs else ("calls",)
            self.expects = self._valid_expects()
        scope.digests.append(plugin.fingerprint())
        scope.case_fields.add(ANY_CASE_FIELD)

    def check(self, facts: Facts) -> CheckResult:
        # A run that broke off may lack a reply and still show a forbidden act. The checker never lets it pass.
        if not (self._has_own_needs or facts.has("reply") or facts.broke_off):
            return CheckResult("unknown", NOT_RECORDED["reply"])
        try:
            copied = facts.copy()
            original_calls = dict(zip(map(id, _all_calls(copied.run)), _all_calls(facts.run), strict=True))
            result = self._check.check(copied)
            is_valid = _is_valid(result) and (result.call is None or id(result.call) in original_calls)
        except (Exception, SystemExit) as error:
            return CheckResult("unknown", f"The plugin `{self._key}` raised {type(error).__name__}.")
        if not is_valid:
            return CheckResult("unknown", f"The plugin `{self._key}` returned no valid `CheckResult`.")
        return CheckResult(
            result.status,
            _masked(result.message, facts) or self._default_message(result),
            _masked(result.evidence, facts),
            call=original_calls.get(id(result.call)),
            act=result.act,
            score=None if result.score is None else float(result.score),
        )

    def _default_message(self, result: CheckResult) -> str | None:
        messages = {"fail": f"The check `{self._key}` failed.", "unknown": f"The check `{self._key}` cannot tell."}
        return messages.get(result.status)

    def _converted(self, value: Json, syntax: Any, scope: Scope) -> object:
        """Convert a copy of the value, so that a plugin which alters it cannot alter the contract's digests."""
        try:
            return msgspec.convert(copy.deepcopy(value), syntax)
        except msgspec.ValidationError:
            # Converting the whole file raises the same fault again, with its line and the nearest right key.
            scope.file.convert(contract_syntax(dict.fromkeys(check_plugins(), Any) | {self._key: syntax}))
            raise

    def _valid_needs(self) -> tuple[str, ...]:
        needs = self._check.needs
        if not isinstance(needs, tuple | list) or not set(needs) <= NOT_RECORDED.keys():
            raise self._plugin.error(f"has `needs = {needs!r}`. Make it a tuple of any of: {', '.join(NOT_RECORDED)}.")
        return tuple(needs)

    def _valid_expects(self) -> str | None:
        field = self._check.expects
        if field is not None and field not in CASE_FIELDS:
            raise self._plugin.error(f"expects `{field}`, which no case has. {suggest(str(field), CASE_FIELDS)}")
        return field


def _sets_needs(check: Check) -> bool:
    return any("needs" in vars(owner) for owner in (check, *type(check).__mro__) if owner is not Check)


def _all_calls(run: Run) -> list[Call]:
    return [call for message in (*run.history, *run.messages) for call in message.calls]


def _is_valid(result: object) -> bool:
    """Say whether a plugin's answer has the types that `CheckResult` declares. Its constructor does not check."""
    return (
        isinstance(result, CheckResult)
        and type(result.status) is str
        and result.status in PLUGIN_STATUSES
        and isinstance(result.message, str | None)
        and isinstance(result.evidence, str | None)
        and isinstance(result.act, bool)
        and (result.score is None or (isinstance(result.score, Real) and math.isfinite(result.score)))
    )


def _masked(text: str | None, facts: Facts) -> str | None:
    """Redact a plugin's text, after replacing any half of a surrogate pair, which could not be stored."""
    return facts.mask(text.encode(errors="replace").decode()) if text else None
