"""Structs as Parquet. Text, number and boolean fields are columns of that type; any other is a column of JSON.

The schema therefore depends on the Struct alone, never on the data. Tables are built from buffers
and read through `ParquetFile`, because pyarrow's other routes import pandas.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from gatewright.errors import StoreError
from gatewright.store.objects import Store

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


def arrow() -> Any:
    """pyarrow, imported on first use: it is the slowest import of a gate, and can wait until the agents are running."""
    import pyarrow.parquet

    return pyarrow


def to_parquet(rows: Sequence[Row], kind: type[Row], metadata: Mapping[str, Any] | None = None) -> bytes:
    """A Parquet file of the rows, with the format version and `metadata` in its footer."""
    pa = arrow()
    footer = {METADATA_KEY: msgspec.json.encode({"format": FORMAT, **(metadata or {})})}
    schema = pa.schema([(name, native or "string") for name, native in _columns(kind).items()], footer)
    sink = pa.BufferOutputStream()
    with pa.parquet.ParquetWriter(sink, schema, compression="zstd", write_statistics=False) as writer:
        for start in range(0, len(rows), BATCH_ROWS):
            writer.write_table(_table(rows[start : start + BATCH_ROWS], kind, schema))
    return bytes(sink.getvalue())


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


def rewrite(store: Store, folder: str, kind: type[Row], change: Callable[[Row], Row | None]) -> int:
    """Change or remove rows in every file below a folder, and count them. Only erasing personal data may do this."""
    touched = 0
    for key in store.list(folder):
        if key.endswith(".parquet") and (data := store.get(key)):
            rows = from_parquet(data, kind, store.locate(key))
            changed = [change(row) for row in rows]
            if changed != rows:
                touched += sum(new != old for new, old in zip(changed, rows, strict=True))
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


def _table(rows: Sequence[Row], kind: type[Row], schema: Any) -> Any:
    arrays = [_array(list(map(attrgetter(name), rows)), native) for name, native in _columns(kind).items()]
    return arrow().Table.from_arrays(arrays, schema=schema)


def _array(values: list[Any], native: str | None) -> Any:
    import numpy as np

    pa, present = arrow(), [value is not None for value in values]
    if native == "bool":
        buffers = [np.packbits(list(map(bool, values)), bitorder="little")]
    elif native in ("int64", "float64"):
        buffers = [np.array([value or 0 for value in values], native)]
    else:
        encode = str.encode if native else msgspec.json.Encoder().encode
        texts = [b"" if value is None else encode(value) for value in values]
        buffers = [np.array([0, *accumulate(map(len, texts))], np.int32), np.frombuffer(b"".join(texts), np.uint8)]
    buffers.insert(0, np.packbits(present, bitorder="little"))
    return pa.Array.from_buffers(pa.type_for_alias(native or "string"), len(values), list(map(pa.py_buffer, buffers)))


def _values(column: Any, field: msgspec.structs.FieldInfo, kind: type[Row]) -> list[Any]:
    values: list[Any] = column.to_pylist()
    if _columns(kind)[field.name]:
        return values
    decode = msgspec.json.Decoder(field.type).decode
    return [None if value is None else decode(value) for value in values]
