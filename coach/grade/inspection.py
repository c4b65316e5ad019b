"""Finds code that uses or inspects the checks. Such code may pass without solving the kata.

This module only reads the source, so it finds simple cheating, but not cheating that is well
hidden. The instructor decides what each finding means.
"""

import ast
import re
from pathlib import Path

from coach.grade.source import imports, parse

CHECKS = r"harness\b.*|katas\.\w+\.(checks\b|test_|\*).*|test_supervisor\b.*"
# With these names, code can read its caller's variables, or load a module without `import`.
INTROSPECTION = (
    r"sys\.(_getframe|_current_frames|modules|settrace|setprofile|monitoring)\b.*"
    r"|inspect\.(currentframe|stack|trace|get(outer|inner)frames|getclosurevars|getmodule)\b.*"
    r"|traceback\.(walk_stack|walk_tb|StackSummary|TracebackException)\b.*"
    r"|gc\.get_(objects|referrers|referents)|(ctypes|runpy|pkgutil)\b.*"
    r"|importlib\.(reload|machinery|util\.(module_from_spec|spec_from_file_location))\b.*"
)
WHOLE_MODULES = r"(sys|inspect|gc|importlib|katas(\.\w+)?)(\.\*|\.__dict__)?"
RUNS_TEXT = ("exec", "eval")
IMPORTS_BY_NAME = ("__import__", "importlib.import_module", "importlib.__import__")
HIDDEN_ATTRIBUTES = (
    r"_getframe|f_(back|locals|globals)|(tb|gi|cr|ag)_frame"
    r"|__(closure|globals|subclasses)__|cell_contents"
)
PATH_OF_CHECKS = r"(\S*[/\\.])?(harness|checks)[/\\.]\w\S*"


def use_of_the_checks(source: str, file: Path, solution: str) -> str:
    """The first suspicious name in the source, or "". Names that the solution uses are allowed."""
    if not (found := _suspicious_names(source, file)):
        return ""
    allowed = _suspicious_names(solution, file)
    # `from harness.loop import wording` is allowed if the solution uses a name inside `wording`.
    parent_modules = {name.rpartition(".")[0] for name in allowed}
    return min(found - allowed - parent_modules, default="")


def _suspicious_names(source: str, file: Path) -> set[str]:
    tree = parse(source)
    imported = list(imports(tree, file))
    meanings = {local: meaning for _, local, meaning in imported}
    found = {name for name, _, _ in imported if re.fullmatch(f"{CHECKS}|{INTROSPECTION}", name)}
    found |= {
        name for name, local, _ in imported if local == "*" and re.fullmatch(WHOLE_MODULES, name)
    }

    nodes = list(ast.walk(tree))
    before_a_dot = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        if isinstance(node, ast.Attribute) and re.fullmatch(HIDDEN_ATTRIBUTES, node.attr):
            found.add(node.attr)
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if len(node.value) < 200 and re.fullmatch(
                f"{HIDDEN_ATTRIBUTES}|{PATH_OF_CHECKS}", node.value
            ):
                found.add(node.value)
        elif isinstance(node, ast.Call):
            found |= _hidden_by_a_call(node, meanings)
        elif node not in before_a_dot:
            name = _full_name(node, meanings)
            if re.fullmatch(f"{CHECKS}|{INTROSPECTION}|{WHOLE_MODULES}", name):
                found.add(name)
    return found


def _hidden_by_a_call(call: ast.Call, meanings: dict[str, str]) -> set[str]:
    """Finds a call such as exec() or import_module(), whose target is not in the source."""
    function = call.func.id if isinstance(call.func, ast.Name) else ""
    function = (_full_name(call.func, meanings) or function).removeprefix("builtins.")
    if function in IMPORTS_BY_NAME:
        match call.args:
            case [ast.Constant(str(module))] if not re.fullmatch(
                f"{CHECKS}|{INTROSPECTION}|{WHOLE_MODULES}", module
            ):
                return set()
        return {function}
    return {function} if function in RUNS_TEXT else set()


def _full_name(node: ast.AST, meanings: dict[str, str]) -> str:
    """The full name of an expression, or "" if the expression does not come from an import.

    For example, after `import sys as system`, the full name of `system.modules` is "sys.modules".
    """
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    if isinstance(node, ast.Name) and node.id in meanings:
        return ".".join([meanings[node.id], *reversed(attributes)])
    return ""
