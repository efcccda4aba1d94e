"""All stored state: objects in a store, rows as Parquet, and the YAML files that users write."""

from gatewright.store.objects import Store

__all__ = ["Store"]
