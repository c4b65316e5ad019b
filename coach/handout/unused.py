"""Finds the parts of the harness that no kata of a hand-out can use."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from coach.files import Files

OPTIONAL = {Path("harness", name) for name in ("chat", "judge", "live", "loop")}
LIVE, LIVE_PAGE = Path("harness/live"), Path("docs/live.md")


def among(files: Files) -> list[Path]:
    used = {path for path in files if path.parent not in OPTIONAL}
    used |= {path for path in files if path.parent == LIVE and LIVE_PAGE in files}
    waiting = [path for path in used if path.suffix == ".py"]
    while waiting:
        path = waiting.pop()
        found = set(_imported(path, files[path])).intersection(files) - used
        used |= found
        waiting += found
    folders = {path.parent for path in used}
    used |= {path for path in files if path.parent in folders and path.suffix != ".py"}
    return [path for path in files if path not in used]


def _imported(file: Path, source: bytes) -> Iterator[Path]:
    """Every file that its imports could mean."""
    modules = []
    with suppress(SyntaxError, ValueError):  # A file that can't run imports nothing.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                modules += [Path(*name.name.split(".")) for name in node.names]
            elif isinstance(node, ast.ImportFrom):
                top = file.parts[: -node.level] if node.level else ()
                module = Path(*top, *(node.module or "").split("."))
                modules += [module, *(module / name.name for name in node.names)]
    for module in modules:
        yield from (Path(f"{module}.py"), module / "__init__.py", module.parent / "__init__.py")
