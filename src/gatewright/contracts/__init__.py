"""Contracts: their clauses, and checking a run against them."""

from gatewright.contracts.checker import Checker
from gatewright.contracts.contract import Clause, Contract, contract_schema, load_contract

__all__ = ["Checker", "Clause", "Contract", "contract_schema", "load_contract"]
