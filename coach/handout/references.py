"""Reads which modules, files and folders a Python file refers to. The file is never run."""

import ast
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

MODULE_NAME = re.compile(r"katas(\.\w+)+")
FILE_NAME = re.compile(r"[^\n\0]{1,200}\.\w+")


class References(NamedTuple):
    modules: frozenset[Path]  # Every file of the course that one of its imports could mean.
    # The same, for a module name in a string, as in import_module("katas.routing").
    module_names: frozenset[Path]
    paths: frozenset[str]  # Such as "names.txt" anywhere, or "cases" in HERE / "cases".


@cache
def of(file: Path, source: bytes) -> References:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # A file that can't run refers to nothing.
        nodes = []
    modules, module_names, paths = set(), set(), set()
    # HERE / "data" / "names.txt" names that file, and not the whole folder HERE / "data".
    beginnings = {
        node.left for node in nodes if isinstance(node, ast.BinOp) and _joined_names(node)
    }
    for node in nodes:
        match node:
            case ast.Import(names):
                modules |= {Path(*name.name.split(".")) for name in names}
            case ast.ImportFrom(module, names, level):
                package = Path(*(file.parts[:-level] if level else ()), *(module or "").split("."))
                modules |= {package, *(package / name.name for name in names)}
            case ast.Constant(str(text)) if MODULE_NAME.fullmatch(text):
                module_names.add(Path(*text.split(".")))
            case ast.Constant(str(text)) if FILE_NAME.fullmatch(text):
                paths.add(text)
            case ast.BinOp(op=ast.Div()) if node not in beginnings:
                paths.add("/".join(_joined_names(node)))
    return References(_files_of(modules), _files_of(module_names), frozenset(paths - {""}))


def _joined_names(node: ast.expr) -> list[str]:
    """The strings at the end of a path: for HERE / "data" / "cases", "data" and "cases"."""
    match node:
        case ast.BinOp(left, ast.Div(), ast.Constant(str(name))):
            return [*_joined_names(left), name]
    return []


def _files_of(modules: set[Path]) -> frozenset[Path]:
    return frozenset(
        file for module in modules for file in (Path(f"{module}.py"), module / "__init__.py")
    )
