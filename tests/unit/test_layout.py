"""Where things are: a kata's folder, the harness's imports, and its few private calls."""

import ast
import re
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name

import pytest

from tests.support import KATAS, ROOT

IN_CHECKS = "calls events live playbook player reader rules scenario stubs sweep"
IN_CHECKS += " clock conversations endings"  # Only the capstone needs these.


def entries(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith((".", "__pyc"))}


@pytest.mark.parametrize("kata", KATAS[1:])
def test_a_katas_folder_shows_only_the_kata_and_what_its_readme_names(kata):
    folder = ROOT / "katas" / kata
    usual = {"README.md", f"{kata}.py", f"test_{kata}.py", "solution.py", "scenarios", "checks"}
    readme = (folder / "README.md").read_text("utf-8").replace(f"-m katas.{kata}", "__main__.py")
    assert [name for name in entries(folder) - usual if name not in readme] == []
    assert entries(folder / "checks") <= {f"{name}.py" for name in IN_CHECKS.split()}


def imported(file, package):
    """At the top of the file. An import inside a function, or only for types, makes no cycle."""
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            for name in node.names:
                inner = f"{module}.{name.name}"
                path = ROOT / inner.replace(".", "/")
                yield inner if path.is_dir() or path.with_suffix(".py").exists() else module


def test_the_harness_has_no_import_cycle_and_its_guard_knows_no_kata():
    graph = {}
    for file in ROOT.glob("harness/**/*.py"):
        parts = file.relative_to(ROOT).with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        graph[name] = set(imported(file, ".".join(parts[:-1])))
    TopologicalSorter(graph).prepare()
    used = {one for name in graph if name.startswith("harness.guard") for one in graph[name]}
    assert [one for one in used if re.match(r"harness\.(?!guard|text)", one)] == []


COACH_LAYERS = {
    "run": set(),
    "lms": set(),
    "learn": {"run"},
    "handout": {"run"},
    "grade": {"run", "lms", "handout"},
}


@pytest.mark.parametrize("package", ["", *COACH_LAYERS])
def test_the_coachs_imports_point_one_way(package):
    """Of the shared files at the top, only the command line imports a job."""
    command_line = "cli.py", "options.py"
    files = [one for one in (ROOT / "coach" / package).glob("*.py") if one.name not in command_line]
    modules = {module for file in files for module in imported(file, f"coach.{package}")}
    used = {module.split(".")[1] for module in modules if module.startswith("coach.")}
    assert used & COACH_LAYERS.keys() <= {package, *COACH_LAYERS.get(package, ())}


def test_no_test_module_imports_another():
    sources = (file.read_text("utf-8") for file in ROOT.glob("tests/**/*.py"))
    assert not re.search(r"from tests\S*(\.| import )test_", "".join(sources))


def test_hypothesis_still_has_the_private_function_that_the_harness_replaces():
    providers = import_module("hypothesis.internal.conjecture.providers")
    assert "is_local_module_file" in providers._get_local_constants.__code__.co_names
