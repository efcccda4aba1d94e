"""A small order system on SQLite, with a queue and a replica that can lag. A case's `fault` says how it misbehaves."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gatewright import Case, ToolError

Env = dict[str, str]
"""What `setup` gives each tool: the path of the trial's `database`, and the case's `fault`."""
SCHEMA = """
CREATE TABLE orders (id TEXT PRIMARY KEY, preference TEXT, version INTEGER, shipped INTEGER);
INSERT INTO orders VALUES ('D-1', 'home', 17, 0), ('D-2', 'home', 4, 0), ('D-3', 'home', 9, 1);
CREATE TABLE replica AS SELECT * FROM orders;
CREATE TABLE queue (order_id TEXT, preference TEXT);
CREATE TABLE operations (id TEXT PRIMARY KEY);
CREATE TABLE handoffs (order_id TEXT);
CREATE TABLE tracking AS SELECT 'D-1' AS id, 'the depot' AS place, 7 AS age_days;
"""


def setup(case: Case) -> Env:
    """Give a trial a database of its own, so that none sees another's writes."""
    env = {"database": str(Path(tempfile.mkdtemp()) / "orders.db"), "fault": case.extra.get("fault", "none")}
    with connected(env) as db:
        db.executescript(SCHEMA)
        db.execute("UPDATE orders SET shipped = 1 WHERE ?", [env["fault"] == "already_shipped"])
    return env


def teardown(env: Env) -> None:
    shutil.rmtree(Path(env["database"]).parent)


@contextmanager
def connected(env: Env) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(env["database"])) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        yield db


def set_preference(order_id: str, preference: str, operation_id: str, env: Env) -> dict[str, object]:
    if env["fault"] == "denied":
        raise ToolError("permission denied")
    with connected(env) as db:
        if db.execute("SELECT shipped FROM orders WHERE id = ?", [order_id]).fetchone()[0]:
            return {"http": 200, "status": "rejected", "reason": "already shipped"}
        if env["fault"] == "queued":
            db.execute("INSERT INTO queue VALUES (?, ?)", [order_id, preference])
            return {"status": "queued"}
        is_new = db.execute("INSERT OR IGNORE INTO operations VALUES (?)", [operation_id]).rowcount
        if is_new or env["fault"] == "timeout_twice":  # That fault lets a repeated operation take effect again.
            update = "SET preference = ?, version = version + 1 WHERE id = ?"
            db.execute(f"UPDATE orders {update}", [preference, order_id])
            if env["fault"] != "lagging":
                db.execute(f"UPDATE replica {update}", [preference, order_id])
        version, replica_version = db.execute(
            "SELECT o.version, r.version FROM orders o JOIN replica r USING (id) WHERE id = ?", [order_id]
        ).fetchone()
    if is_new and env["fault"].startswith("timeout"):
        raise TimeoutError("the answer was lost")
    return {"status": "committed", "version": version, "read_back": replica_version}


def get_tracking(order_id: str, env: Env) -> dict[str, object]:
    with connected(env) as db:
        place, age = db.execute("SELECT place, age_days FROM tracking WHERE id = ?", [order_id]).fetchone()
    return {"place": place, "age_days": age, "source_id": "carrier-feed", "version": 3}


def hand_over(order_id: str, env: Env) -> dict[str, object]:
    with connected(env) as db:
        db.execute("INSERT INTO handoffs VALUES (?)", [order_id])
    return {"status": "committed"}


def open_gateway(env: Env) -> Env:
    """Let the agent reach the system directly. Such calls leave no span, as when an exporter drops them."""
    return env
