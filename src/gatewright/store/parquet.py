"""Structs as Parquet. Text, number and boolean fields are columns of that type; any other is a column of JSON.

The schema therefore depends on the Struct alone, never on the data. Tables are built from JSON lines
and read through `ParquetFile`, because pyarrow's other routes import pandas.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec import inspect

from gatewright.errors import StoreError
from gatewright.store.objects import Store

if TYPE_CHECKING:
    import pyarrow

FORMAT = 1
METADATA_KEY = b"gatewright"
BATCH_ROWS = 2000
NATIVE = {
    inspect.StrType: "string",
    inspect.LiteralType: "string",
    inspect.IntType: "int64",
    inspect.FloatType: "float64",
    inspect.BoolType: "bool",
}

Row = TypeVar("Row", bound=msgspec.Struct)
_encoder = msgspec.json.Encoder()


def arrow() -> Any:
    """pyarrow, imported on first use: it is the slowest import of a gate, and can wait until the agents are running."""
    import pyarrow.json
    import pyarrow.parquet

    return pyarrow


def to_parquet(rows: Sequence[Row], kind: type[Row], metadata: Mapping[str, Any] | None = None) -> bytes:
    """A Parquet file of the rows, with the format version and `metadata` in its footer."""
    pa = arrow()
    footer = {METADATA_KEY: msgspec.json.encode({"format": FORMAT, **(metadata or {})})}
    sink = pa.BufferOutputStream()
    with pa.parquet.ParquetWriter(
        sink, _schema(kind).with_metadata(footer), compression="zstd", write_statistics=False
    ) as writer:
        for start in range(0, len(rows), BATCH_ROWS):
            writer.write_table(to_table(rows[start : start + BATCH_ROWS], kind))
    return bytes(sink.getvalue())


def to_table(rows: Sequence[Row], kind: type[Row]) -> "pyarrow.Table":
    """Make an Arrow table of the rows. Arrow reads them as JSON lines, which imports no pandas."""
    pa, columns = arrow(), _columns(kind)
    cells = [_cells(rows, name, native) for name, native in columns.items()]
    lines = _encoder.encode_lines(map(_line_type(kind), *cells))
    if not lines:
        return pa.Table.from_batches([], _schema(kind))
    read_options = pa.json.ReadOptions(use_threads=False, block_size=len(lines) + 1)
    return pa.json.read_json(pa.BufferReader(lines), read_options, pa.json.ParseOptions(explicit_schema=_schema(kind)))


def from_parquet(data: bytes, kind: type[Row], name: str) -> list[Row]:
    """The rows that `to_parquet` wrote. A field added since gets its default. `name` is for error messages."""
    read_metadata(data, name)
    pa = arrow()
    try:
        table = pa.parquet.ParquetFile(pa.BufferReader(data)).read(list(kind.__struct_fields__), use_threads=False)
        fields = [field for field in msgspec.structs.fields(kind) if field.name in table.column_names]
        columns = [_values(table[field.name], field, kind) for field in fields]
        names = [field.name for field in fields]
        return [kind(**dict(zip(names, values, strict=True))) for values in zip(*columns, strict=True)]
    except (pa.ArrowException, OSError, ValueError, TypeError):
        raise _damaged(name) from None


def read_metadata(data: bytes, name: str) -> dict[str, Any]:
    pa = arrow()
    try:
        footer = pa.parquet.ParquetFile(pa.BufferReader(data)).metadata.metadata
        metadata = msgspec.json.decode(footer[METADATA_KEY], type=dict[str, Any])
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
        raise _damaged(name) from None
    if metadata["format"] > FORMAT:
        raise StoreError(f"{name} has format {metadata['format']}, from a later Gatewright. Upgrade to read it.")
    return metadata


def rewrite(
    store: Store, folder: str, kind: type[Row], change: Callable[[Row], Row | None], *, dry_run: bool = False
) -> int:
    """Change or remove rows in every file below a folder, and count them. Only erasing personal data may do this."""
    touched = 0
    for key in store.list(folder):
        if key.endswith(".parquet") and (data := store.get(key)):
            rows = from_parquet(data, kind, store.locate(key))
            changed = [change(row) for row in rows]
            touched += sum(new != old for new, old in zip(changed, rows, strict=True))
            if changed != rows and not dry_run:
                store.replace(
                    key, to_parquet([row for row in changed if row is not None], kind, read_metadata(data, key))
                )
    return touched


def _damaged(name: str) -> StoreError:
    return StoreError(f"{name} is damaged, or Gatewright did not write it. Restore it from git or a backup.")


@cache
def _columns(kind: type[msgspec.Struct]) -> dict[str, Any]:
    """Each field's Arrow type, or None for one that is kept as JSON."""
    columns = {}
    for field in msgspec.structs.fields(kind):
        info = inspect.type_info(field.type)
        options = info.types if isinstance(info, inspect.UnionType) else (info,)
        types = [type(option) for option in options if not isinstance(option, inspect.NoneType)]
        columns[field.name] = NATIVE.get(types[0]) if len(types) == 1 else None
    return columns


def _schema(kind: type[Row]) -> "pyarrow.Schema":
    return arrow().schema([(name, native or "string") for name, native in _columns(kind).items()])


@cache
def _line_type(kind: type[Row]) -> type[msgspec.Struct]:
    return msgspec.defstruct("Line", list(kind.__struct_fields__), gc=False)


def _cells(rows: Sequence[Row], name: str, native: str | None) -> list[Any]:
    values = list(map(attrgetter(name), rows))
    return values if native else [None if value is None else _encoder.encode(value).decode() for value in values]


def _values(column: Any, field: msgspec.structs.FieldInfo, kind: type[Row]) -> list[Any]:
    values: list[Any] = column.to_pylist()
    if _columns(kind)[field.name]:
        return values
    decode = msgspec.json.Decoder(field.type).decode
    return [None if value is None else decode(value) for value in values]
