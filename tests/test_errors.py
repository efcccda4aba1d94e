import errno

import pytest

from gatewright import InputError, SetupError
from gatewright.errors import quoted, shareable_message, without_quotations
from gatewright.project import Project


@pytest.mark.parametrize("text", ["Ines", "a ” Ines “ b", "“Ines”", "one\nInes"])
@pytest.mark.parametrize("cut", [0, 8])
def test_a_quotation_is_withheld_whole_even_if_the_message_was_cut_short(text, cut):
    message = f"It has {quoted(text)} in it."
    assert without_quotations(message[: len(message) - cut]).removesuffix(" in it.") == "It has [text withheld]"


def test_only_gatewrights_own_words_are_shared():
    with pytest.raises(InputError) as own:
        Project("absent")
    with pytest.raises(SetupError) as borrowed:
        raise SetupError("Ines")
    assert shareable_message(own.value).startswith("absent: There is no such project folder.")
    assert all(
        "Ines" not in shareable_message(error) for error in (borrowed.value, ValueError("Ines"), OSError("Ines"))
    )
    assert shareable_message(OSError(errno.ENOSPC, "Ines", "Ines.txt")) == "OSError: No space left on device."
