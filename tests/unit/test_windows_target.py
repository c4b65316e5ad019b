"""`make windows` is skipped on a machine that can't have Wine, and for nothing else."""

import platform
import sys

import pytest

from tests.windows import __main__ as target
from tests.windows import wine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the target is for Linux")


@pytest.fixture
def programs(monkeypatch, tmp_path):
    """An empty cache, and a PATH that has only Wine."""
    monkeypatch.setattr(wine, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "wine").touch(0o755)
    return tmp_path


def test_without_wine_it_says_that_it_skipped(programs, capsys):
    (programs / "wine").unlink()
    assert target.main([]) == 0
    assert capsys.readouterr().out.startswith("SKIPPED")


def test_on_another_processor_it_says_that_it_skipped(programs, monkeypatch, capsys):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    assert target.main([]) == 0
    assert capsys.readouterr().out.startswith("SKIPPED")


def test_a_missing_installer_fails(programs):
    with pytest.raises(SystemExit, match="micromamba"):
        target.main([])


def test_the_set_up_is_reused_until_the_packages_change(programs, monkeypatch):
    steps = []
    for step in "install_python", "install_packages", "create_windows":
        monkeypatch.setattr(wine, step, lambda: steps.append("done"))
    wine.prepare()
    wine.prepare()
    assert len(steps) == 3
    monkeypatch.setattr(wine, "MORE_PACKAGES", [])
    wine.prepare()
    assert len(steps) == 6
