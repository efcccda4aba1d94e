"""What a flow or a command gives back."""

from typing import TYPE_CHECKING, get_args, get_type_hints

import msgspec

from gatewright.runs.json_values import JsonObject

if TYPE_CHECKING:
    import pandas as pd


class Result(msgspec.Struct):
    def to_dict(self) -> JsonObject:
        """Return what the command prints with `--json`."""
        return msgspec.json.decode(msgspec.json.encode(self), type=JsonObject)

    def table(self, name: str) -> "pd.DataFrame":
        """Return one of the result's lists, such as a decision's `reasons` or `clauses`, as a DataFrame."""
        import pandas as pd

        rows = getattr(self, name)
        if rows != []:
            return pd.json_normalize(msgspec.to_builtins(rows))
        (row_type,) = get_args(get_type_hints(type(self))[name])
        return pd.DataFrame(columns=list(getattr(row_type, "__struct_encode_fields__", ())))
