"""What a flow or a command gives back."""

from typing import TYPE_CHECKING, Any

import msgspec

if TYPE_CHECKING:
    import pandas as pd


class Result(msgspec.Struct):
    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return msgspec.json.decode(msgspec.json.encode(self), type=dict[str, Any])

    def table(self, name: str) -> "pd.DataFrame":
        """One of its lists, such as a decision's `reasons` or `clauses`."""
        import pandas as pd

        return pd.json_normalize(msgspec.to_builtins(getattr(self, name)))
