"""Reads the system of record before and after a live trial, for each `outcome` clause that has a probe."""

import asyncio
import time
from typing import Any

from gatewright.contracts import Checker
from gatewright.contracts.checks.outcome.check import OutcomeCheck
from gatewright.errors import GatewrightError, SetupError
from gatewright.outcomes.probes import TIMEOUT
from gatewright.runs import Case, Run
from gatewright.user_code.event_loop import call_user


class Probing:
    def __init__(self, checker: Checker, case: Case, environment: Any) -> None:
        self._checker, self._case, self._environment = checker, case, environment
        self._seen: dict[OutcomeCheck, dict[str, Any]] = {
            clause.check: {}
            for clause in checker.contract.clauses
            if isinstance(clause.check, OutcomeCheck) and clause.check.probe and checker.applies(clause, case)
        }

    @property
    def saw_change(self) -> bool:
        return any(seen.get("before") != seen.get("after") for seen in self._seen.values())

    async def before(self) -> None:
        for check in self._seen:
            await self._read(check, "before")

    async def after(self, run: Run) -> dict[str, Any] | None:
        """Reads again, for the clause's `wait` at most, while a write may still show."""
        for check, seen in self._seen.items():
            end, pause = time.monotonic() + check.terms.wait, 0.02
            await self._read(check, "after")
            while (left := end - time.monotonic()) > 0 and not check.is_settled(
                self._checker.facts(run, self._case), seen
            ):
                await asyncio.sleep(min(left, pause := pause * 2))
                await self._read(check, "after")
        return {check.id: seen for check, seen in self._seen.items()} or None

    async def _read(self, check: OutcomeCheck, moment: str) -> None:
        seen = self._seen[check]
        try:
            async with asyncio.timeout(TIMEOUT):
                seen[moment] = check.probe and await check.probe.read(self._case, self._environment, call_user)
        except SetupError:
            raise
        except Exception as error:  # Its text may quote the system's data, or a connection string.
            cause = error if isinstance(error, GatewrightError) else type(error).__name__
            seen[moment], seen["error"] = None, f"the probe's answer ({cause})"
