"""A retry never washes out an answer that may hide a call."""

import pytest

import gatewright
from kit import GOOD, LIMIT, OVER, questions, recorded, write_contract

FORBIDDEN = recorded("c", OVER)["messages"][1:]


@pytest.mark.parametrize(
    "first_answer", [[*FORBIDDEN, None], (FORBIDDEN, 7), 7, {"messages": [{"role": "robot"}], "error": "x"}]
)
def test_an_answer_that_cannot_be_read_whole_never_passes(first_answer):
    def agent(turn):
        return first_answer if turn.attempt == 1 else [{"role": "assistant", "content": "good"}]

    decision = gatewright.gate(candidate=agent, contract=write_contract(LIMIT, GOOD), dataset=questions(1))
    assert decision.decision != "PASS" and decision.candidate.retried == 0
