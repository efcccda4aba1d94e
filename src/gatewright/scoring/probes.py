"""Reads the system of record before and after a live trial, for each `outcome` clause that has a probe."""

import asyncio
import time

from gatewright.contracts import Checker
from gatewright.contracts.checks.outcome.check import OutcomeCheck
from gatewright.errors import GatewrightError, SetupError
from gatewright.outcomes.probes import TIMEOUT
from gatewright.runs import Case, Evidence, EvidenceByClause, Json, Run
from gatewright.user_code.event_loop import call_user


class StateProbes:
    """The probes of one attempt at a case. `environment` is what the set-up hook returned for it."""

    def __init__(self, checker: Checker, case: Case, environment: object) -> None:
        self._checker, self._case, self._environment = checker, case, environment
        self._readings: dict[OutcomeCheck, Evidence] = {
            clause.check: Evidence()
            for clause in checker.contract.clauses
            if isinstance(clause.check, OutcomeCheck) and clause.check.probe and checker.applies(clause, case)
        }

    @property
    def saw_change(self) -> bool:
        return any(reading.before != reading.after for reading in self._readings.values())

    async def read_before(self) -> None:
        for check, reading in self._readings.items():
            reading.before = await self._read(check)

    async def read_after(self, run: Run) -> EvidenceByClause | None:
        """Read the state, and read it again while a write may yet show, for the clause's `wait` at most."""
        for check, reading in self._readings.items():
            deadline, pause = time.monotonic() + check.written.wait, 0.02
            facts = self._checker.facts(run, self._case)
            reading.after = await self._read(check)
            while (left := deadline - time.monotonic()) > 0 and not check.is_settled(facts, reading):
                pause *= 2
                await asyncio.sleep(min(left, pause))
                reading.after = await self._read(check)
        return {check.id: reading for check, reading in self._readings.items()} or None

    async def _read(self, check: OutcomeCheck) -> Json:
        try:
            async with asyncio.timeout(TIMEOUT):
                return check.probe and await check.probe.read(self._case, self._environment, call_user)
        except SetupError:
            raise
        except Exception as error:  # Its text may quote the system's data, or a connection string.
            cause = error if isinstance(error, GatewrightError) else type(error).__name__
            self._readings[check].error = f"the probe's answer ({cause})"
            return None
