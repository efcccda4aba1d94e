"""Reads a project's files as they are at a git ref."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from gatewright.errors import InputError, SetupError


def folder_at(folder: Path, ref: str) -> Path:
    """Return the same folder in a temporary copy of the repository at the ref. The working tree is not touched."""
    root = Path(_git(folder, ["rev-parse", "--show-toplevel"], problem=f"{folder} is not in a git repository."))
    commit = _git(
        folder,
        ["rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}"],
        problem=f"Git knows no ref `{ref}`. In CI, fetch the base branch first.",
    )
    return _check_out(root, commit) / folder.resolve().relative_to(root.resolve())


@functools.cache
def _check_out(root: Path, commit: str) -> Path:
    """Write a commit's files to a folder that lasts until the process ends. The repository's index is left alone."""
    temporary = Path(tempfile.mkdtemp(prefix="gatewright-"))
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    own_index = {"GIT_INDEX_FILE": str(temporary / "index")}
    problem = f"Git could not check out {commit}."
    _git(root, ["read-tree", commit], problem=problem, env=own_index)
    _git(root, ["checkout-index", "--all", f"--prefix={temporary / 'tree'}/"], problem=problem, env=own_index)
    return temporary / "tree"


def _git(folder: Path, arguments: list[str], *, problem: str, env: dict[str, str] | None = None) -> str:
    """Run git and return what it prints. If it fails, raise an error that says `problem`."""
    try:
        process = subprocess.run(["git", *arguments], cwd=folder, env=os.environ | (env or {}), capture_output=True)
    except FileNotFoundError:
        raise SetupError("Reading a git ref needs git. Install it.") from None
    if process.returncode:
        raise InputError(problem)
    return os.fsdecode(process.stdout).strip()
