"""Reads a learner's code without running it."""

import ast
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from coach import answers

# Match strings too, so that a # inside a string does not start a comment. A string may have no
# closing quote.
TRIPLE_QUOTED = r'"""(?:\\.|[^\\])*?(?:"""|\Z)' + "|" + r"'''(?:\\.|[^\\])*?(?:'''|\Z)"
QUOTED = r'"(?:\\.|[^"\\\n])*"?' + "|" + r"'(?:\\.|[^'\\\n])*'?"
DOCSTRING = rf"^[ \t]*(?:{TRIPLE_QUOTED})"
COMMENT_OR_STRING = re.compile(
    rf"{DOCSTRING}|#[^\n]*|(?P<string>{TRIPLE_QUOTED}|{QUOTED})", re.MULTILINE | re.DOTALL
)
LAYOUT = re.compile(r"""[\s,;()\\"']""")  # What a formatter may add, remove or exchange.

_parsing = threading.Lock()  # The parser and the warning filters are not thread-safe.


def text_of(code: bytes) -> str:
    return code.decode("utf-8-sig", "replace")


def bare_lines(source: str) -> list[str]:
    """The lines without comments, docstrings and layout. The source need not be valid Python."""
    code = COMMENT_OR_STRING.sub(lambda found: found["string"] or "", source)
    return [bare for line in code.splitlines() if (bare := LAYOUT.sub("", line))]


def bare(source: str) -> str:
    """The code without comments, docstrings and layout, as one string."""
    return "".join(bare_lines(source))


def written_todos(source: str, solution: str, todos: Iterable[int]) -> set[int]:
    """The TODOs that the learner has worked on.

    A TODO counts if its starter code has changed, or the two lines before or after that code.

    Several TODOs may be milestones for one piece of code. That code is under the last of those
    TODOs. If the other TODOs have no code at all, the code is under the first TODO.
    """
    code = bare(source)
    given = [
        bare_lines(part) for part in answers.ANSWER.split(solution)[:: 1 + answers.ANSWER.groups]
    ]
    is_changed: dict[int, bool] = {}
    for index, answer in enumerate(answers.ANSWER.finditer(solution)):
        todo = int(answers.TODO.findall(solution, 0, answer.start())[-1])
        placeholder = bare(answers.starter(f"# TODO {todo}\n{answer[0]}"))
        untouched = "".join([*given[index][-2:], placeholder, *given[index + 1][:2]])
        was_edited = untouched not in code if untouched else is_changed.get(todo - 1, True)
        is_changed[todo] = is_changed.get(todo, False) or was_edited
    return {
        todo
        for todo in todos
        if is_changed.get(min((marked for marked in is_changed if marked >= todo), default=0), True)
    }


def parse(source: str) -> ast.Module:
    """A file that Python can't read counts as empty. The checks report its error."""
    with _parsing, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return ast.Module([], [])


def imports(tree: ast.Module, file: Path) -> Iterator[tuple[str, str, str]]:
    """For each import in the course's `file`: the full name that is imported, the local name that
    it binds, and the full name that this local name stands for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield alias.name, alias.asname or top, alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            package = file.parts[: -node.level] if node.level else ()
            for alias in node.names:
                name = ".".join(filter(None, (*package, node.module, alias.name)))
                yield name, alias.asname or alias.name, name
