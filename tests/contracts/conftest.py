import pytest

from gatewright.contracts import Checker, load_contract
from gatewright.privacy import Redactor
from kit import write_contract


@pytest.fixture
def finding():
    """Return a function that checks a `Run` against one check, and gives the finding."""

    def check(written, run, case=None, **contract):
        loaded = load_contract(write_contract({"id": "X", "class": "C3", **written}, **contract))
        (only,) = Checker(loaded, Redactor(b"a key for tests, of 32 bytes long")).check(run, case)
        return only

    return check
