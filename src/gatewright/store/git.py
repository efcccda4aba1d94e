"""The project's files as they are at a git ref."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from gatewright.errors import InputError, SetupError


def folder_at(folder: Path, ref: str) -> Path:
    """The same folder in a temporary copy of the repository at the ref. The working tree is not touched."""
    advice = "In CI, fetch the base branch first."
    top = _git(folder, f"{folder} is not in a git repository.", "rev-parse", "--show-toplevel")
    problem = f"Git knows no ref `{ref}`. {advice}"
    commit = _git(folder, problem, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    return _copy(Path(top), commit) / folder.resolve().relative_to(Path(top).resolve())


@functools.cache
def _copy(top: Path, commit: str) -> Path:
    temporary = Path(tempfile.mkdtemp(prefix="gatewright-"))
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    index = {"GIT_INDEX_FILE": str(temporary / "index")}
    problem = f"Git could not check out {commit}."
    _git(top, problem, "read-tree", commit, env=index)
    _git(top, problem, "checkout-index", "--all", f"--prefix={temporary / 'tree'}/", env=index)
    return temporary / "tree"


def _git(folder: Path, problem: str, *arguments: str, env: dict[str, str] | None = None) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=os.environ | (env or {}), capture_output=True)
    except FileNotFoundError:
        raise SetupError("Reading a git ref needs git. Install it.") from None
    if done.returncode:
        raise InputError(problem)
    return os.fsdecode(done.stdout).strip()
