"""`make real-model` may be skipped for a failed download, and for nothing else."""

import re
import subprocess
import sys

import pytest

from tests.real_model import __main__ as target
from tests.real_model import server

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the target is for Linux")


@pytest.fixture
def programs(monkeypatch, tmp_path):
    """An empty cache, and a PATH with nothing on it."""
    monkeypatch.setattr(server, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(server, "WEIGHTS", tmp_path / "cache/model.gguf")
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def test_a_failed_download_skips_loudly(programs, capsys):
    (programs / "micromamba").write_text("#!/bin/sh\nexit 1\n")
    (programs / "micromamba").chmod(0o755)
    assert target.main(["false"]) == 0
    assert re.search(r"SKIPPED.*llama\.cpp", capsys.readouterr().out)


def test_a_missing_installer_fails(programs):
    with pytest.raises(SystemExit, match="micromamba"):
        target.main(["false"])


def test_a_step_that_downloads_nothing_fails(programs, monkeypatch):
    (programs / "cache/llama").mkdir(parents=True)
    (programs / "cache/llama/installed").touch()
    (programs / "python").write_text("#!/bin/sh\nexit 1\n")
    (programs / "python").chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(programs / "python"))
    with pytest.raises(subprocess.CalledProcessError):
        target.main(["false"])
