"""Structs as Parquet. Text, number and boolean fields are columns of that type; any other is a column of JSON.

The schema therefore depends on the Struct alone, never on the data. Tables are built through `pyarrow.json`
and read through `ParquetFile`, because pyarrow's other routes import pandas.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
from msgspec import inspect

from gatewright.errors import StoreError
from gatewright.store.objects import Store

FORMAT = 1
METADATA_KEY = b"gatewright"
BATCH_ROWS = 2000
NATIVE = {
    inspect.StrType: pa.string(),
    inspect.LiteralType: pa.string(),
    inspect.IntType: pa.int64(),
    inspect.FloatType: pa.float64(),
    inspect.BoolType: pa.bool_(),
}

Row = TypeVar("Row", bound=msgspec.Struct)


def to_parquet(rows: Sequence[Row], kind: type[Row], metadata: Mapping[str, Any] | None = None) -> bytes:
    """A Parquet file of the rows, with the format version and `metadata` in its footer."""
    footer = {METADATA_KEY: msgspec.json.encode({"format": FORMAT, **(metadata or {})})}
    schema = pa.schema([(name, native or pa.string()) for name, native in _columns(kind).items()], footer)
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, schema, compression="zstd", write_statistics=False) as writer:
        for start in range(0, len(rows), BATCH_ROWS):
            writer.write_table(_table(rows[start : start + BATCH_ROWS], kind, schema))
    return bytes(sink.getvalue())


def from_parquet(data: bytes, kind: type[Row], name: str) -> list[Row]:
    """The rows that `to_parquet` wrote. A field added since gets its default. `name` is for error messages."""
    read_metadata(data, name)
    try:
        table = pq.ParquetFile(pa.BufferReader(data)).read(list(kind.__struct_fields__), use_threads=False)
        fields = [field for field in msgspec.structs.fields(kind) if field.name in table.column_names]
        columns = [_values(table[field.name], field, kind) for field in fields]
        names = [field.name for field in fields]
        return [kind(**dict(zip(names, values, strict=True))) for values in zip(*columns, strict=True)]
    except (pa.ArrowException, OSError, ValueError, TypeError):
        raise _damaged(name) from None


def read_metadata(data: bytes, name: str) -> dict[str, Any]:
    try:
        footer = pq.ParquetFile(pa.BufferReader(data)).metadata.metadata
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
    encode = msgspec.json.Encoder().encode
    columns = {}
    for name, native in _columns(kind).items():
        values = map(attrgetter(name), rows)
        columns[name] = list(values) if native else [None if v is None else encode(v).decode() for v in values]
    document = encode(columns)
    lists = pyarrow.json.read_json(
        pa.BufferReader(document),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(document) + 1),
        pyarrow.json.ParseOptions(pa.schema([(field.name, pa.list_(field.type)) for field in schema])),
    )
    return pa.Table.from_arrays([lists[name].chunk(0).values for name in columns], schema=schema)


def _values(column: Any, field: msgspec.structs.FieldInfo, kind: type[Row]) -> list[Any]:
    values: list[Any] = column.to_pylist()
    if _columns(kind)[field.name]:
        return values
    decode = msgspec.json.Decoder(field.type).decode
    return [None if value is None else decode(value) for value in values]
