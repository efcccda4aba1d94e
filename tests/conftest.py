import os

import pytest

pytest.register_assert_rewrite("kit")


@pytest.fixture(autouse=True)
def empty_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    monkeypatch.setenv("PREFECT_PROFILES_PATH", str(tmp_path / "no-profiles.toml"))
    monkeypatch.delenv("GATEWRIGHT_REDACTION_KEY", raising=False)
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("GATEWRIGHT_AZURE_TOKEN", "fake-azure-token")  # So that DefaultAzureCredential is never asked.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI nothing may skip but the suite that needs a real Azure project."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS") and item.path.name != "test_live_azure.py":
        report.outcome, report.longrepr = "failed", f"It skipped: {report.longrepr}"
    return report
