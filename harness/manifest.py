"""Which katas a course has, and where their files are. pyproject.toml lists the names."""

import os
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple
from unittest import SkipTest

from .text import escape

ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
PYTHON = "python" if sys.platform == "win32" else "python3"
FIRST = "control"  # The one kata that lives at the top of the course.
END_OF_THE_CORE_PATH = "capstone"  # The katas after it are optional.


class Layout(NamedTuple):
    """One kata's paths: relative to the course's top folder, and written with "/"."""

    name: str
    learner: str
    checks: str
    solution: str
    readme: str
    scenarios: str

    @property
    def module(self) -> str:
        """The name under which its checks are imported."""
        return self.checks.removesuffix(".py").replace("/", ".")

    @property
    def command(self) -> str:
        return f"{PYTHON} -m unittest -v" + ("" if self.name == FIRST else f" {self.checks}")


def layout(name: str) -> Layout:
    return layout_of("supervisor.py" if name == FIRST else f"katas/{name}/{name}.py")


def layout_of(learner_file: str) -> Layout:
    parent, slash, file = learner_file.rpartition("/")
    name = FIRST if learner_file == "supervisor.py" else file.removesuffix(".py")
    others = (f"test_{file}", "solution.py", "README.md", "scenarios")
    return Layout(name, learner_file, *(f"{parent}{slash}{other}" for other in others))


def in_course(path: str) -> str:
    return os.path.join(ROOT, *path.split("/"))


def hidden_modules(names: Iterable[str]) -> str:
    """What to do about each file or folder, such as json.py, that hides a module of Python's."""
    stray = sorted({name for name in names if name.removesuffix(".py") in sys.stdlib_module_names})
    advice = "hides Python's own module of that name. Rename it."
    return "\n".join(f"{escape(name)} {advice}" for name in stray)


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError for bad TOML, and SkipTest where this Python can't read TOML."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        try:
            import tomli as tomllib
        except ImportError:
            raise SkipTest("scenarios on Python 3.10 need: pip install tomli") from None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"not valid TOML: {error}") from None


def names(root: str | os.PathLike[str] = ROOT) -> list[str]:
    """The course's katas, in order. Raises ValueError if pyproject.toml doesn't list them."""
    path = os.path.join(root, "pyproject.toml")
    try:
        with open(path, encoding="utf-8-sig") as file:
            listed = parse_toml(file.read())["tool"]["coach"]["katas"]
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None
    except (KeyError, TypeError):
        listed = None
    if not listed or not isinstance(listed, list) or not all(str(n).isidentifier() for n in listed):
        raise ValueError(f'{path} needs the katas\' names under [tool.coach]: katas = ["control"]')
    return listed
