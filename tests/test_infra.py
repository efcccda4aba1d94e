import shutil
import subprocess
from pathlib import Path

import yaml

from kit import ROOT, cli, needs_program


def succeeds(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@needs_program("actionlint")
def test_the_workflows_that_init_copies():
    cli("init")
    succeeds("actionlint", ".github/workflows/gatewright.yml")
    assert "--against" in str(yaml.safe_load(Path("azure-pipelines.gatewright.yml").read_text())["steps"])


@needs_program("tofu")
def test_the_terraform_is_valid(monkeypatch):
    monkeypatch.setenv("CHECKPOINT_DISABLE", "1")
    shutil.copy(ROOT / "infra/main.tf", ".")
    succeeds("tofu", "init", "-backend=false", f"-plugin-dir={Path(shutil.which('tofu')).parent.parent / 'plugins'}")
    succeeds("tofu", "validate")
