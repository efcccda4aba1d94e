import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from kit import ROOT

UV = str(Path(sys.executable).with_name("uv"))

pytestmark = pytest.mark.skipif(
    not (Path(UV).exists() and (ROOT / ".git").exists()), reason="it needs uv and a git checkout"
)


def run(*command):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel():
    run("git", "clone", "--quiet", "--config", "core.symlinks=false", ROOT, "source")
    run(UV, "build", "--quiet", "--wheel", "--out-dir", "dist", "source")
    (built,) = Path("dist").glob("*.whl")
    assert {name.partition("/")[0].partition("-")[0] for name in zipfile.ZipFile(built).namelist()} == {"gatewright"}
    return built


@pytest.mark.parametrize("package", [wheel, lambda: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_the_last_commit_installs_and_runs_outside_the_checkout(package):
    run(UV, "venv", "--quiet", "--python", sys.executable, "env")
    run(UV, "pip", "install", "--quiet", "--python", "env", "--constraint", ROOT / "constraints.txt", package())
    story = run("env/bin/gatewright", "demo", "shop")
    assert all(word in story for word in ("BLOCK", "AR-002", "PASS"))
    assert "PASS" in run("env/bin/gatewright", "gate", "--project", "shop", "--html", "report.html")
    run("env/bin/python", "-c", "from gatewright.judges.rubrics import load_rubric; load_rubric('safety', None)")
    assert list(Path("env").rglob("web/pages/review.html"))


def test_git_holds_no_symbolic_link():
    assert "\n120000 " not in "\n" + run("git", "-C", ROOT, "ls-files", "--stage")


def test_a_new_file_imports_without_a_reinstall():
    run("git", "clone", "--quiet", ROOT, "source")
    run(UV, "venv", "--quiet", "--python", sys.executable, "env")
    run(UV, "pip", "install", "--quiet", "--python", "env", "--no-deps", "--editable", "source")
    for folder in ("flows", "tasks", "src/gatewright"):
        Path("source", folder, "new.py").touch()
    run("env/bin/python", "-c", "import gatewright.flows.new, gatewright.tasks.new, gatewright.new")
