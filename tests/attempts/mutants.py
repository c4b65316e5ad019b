"""Mutation testing: copies of a solution, each with one small change inside an answer.

A mutant's name has its TODO, the code that was changed and the change, but no line number:

    TODO 3: `approve(step) is True` without `is True`

If a TODO has the same change twice, the second name ends with "(2)".
"""

import ast
import copy
import textwrap
from collections import Counter
from typing import NamedTuple

from coach.answers import ANSWER, TODO

OTHER_OPERATOR = {
    ast.Lt: (ast.LtE, "<="),
    ast.LtE: (ast.Lt, "<"),
    ast.Gt: (ast.GtE, ">="),
    ast.GtE: (ast.Gt, ">"),
    ast.Add: (ast.Sub, "-"),
    ast.Sub: (ast.Add, "+"),
}
# Calls that copy, sort or clean a value. Without one, the code still runs on most inputs.
CLEANING_METHODS = {"casefold", "copy", "lower", "strip"}
CLEANING_FUNCTIONS = {"deepcopy", "dict", "escape", "frozenset", "list", "sorted", "str", "tuple"}


class Change(NamedTuple):
    node: ast.AST  # The code to replace.
    new: ast.AST | str
    description: str
    named_after: ast.AST | None = None  # Larger code for the name, if `node` alone says too little.


def changed(node, **fields):
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def each_left_out(items):
    return [(item, [other for other in items if other is not item]) for item in items]


def is_constant(node, kind):
    return isinstance(node, ast.Constant) and type(node.value) is kind


class Mutator:
    """Each method that takes a node yields the changes of one kind."""

    def __init__(self, source):
        self.source = source.encode()  # ast counts columns in bytes.
        self.lines = self.source.splitlines(keepends=True)
        self.tree = ast.parse(source)

    def span(self, node):
        start = sum(map(len, self.lines[: node.lineno - 1])) + node.col_offset
        return start, sum(map(len, self.lines[: node.end_lineno - 1])) + node.end_col_offset

    def quoted(self, node):
        start, end = self.span(node)
        code = " ".join(self.source[start:end].decode().split())
        return f"`{code}`" if len(code) <= 60 else f"`{code[:57]}...`"

    def bounds(self, node):
        if isinstance(node, ast.Compare):
            for place, operator in enumerate(node.ops):
                if type(operator) in OTHER_OPERATOR:
                    other, sign = OTHER_OPERATOR[type(operator)]
                    operators = [*node.ops[:place], other(), *node.ops[place + 1 :]]
                    yield Change(node, changed(node, ops=operators), f"with {sign}")
            if isinstance(node.ops[0], ast.Is) and is_constant(node.comparators[0], bool):
                yield Change(node, changed(node, ops=[ast.Eq()]), "with ==")
                if node.comparators[0].value:
                    yield Change(node, node.left, "without `is True`")
        elif isinstance(node, ast.BinOp) and type(node.op) in OTHER_OPERATOR:
            other, sign = OTHER_OPERATOR[type(node.op)]
            yield Change(node, changed(node, op=other()), f"with {sign}")

    def constants(self, node):
        for child in ast.iter_child_nodes(node):
            if is_constant(child, bool):
                yield Change(child, str(not child.value), f"with {not child.value}", node)
            elif is_constant(child, int):
                for number in (child.value - 1, child.value + 1):
                    yield Change(child, f"({number})", f"with {number} for {child.value}", node)

    def operands(self, node):
        if isinstance(node, ast.BoolOp):
            for operand, rest in each_left_out(node.values):
                yield Change(node, changed(node, values=rest), f"without {self.quoted(operand)}")
        is_assigned_to = isinstance(getattr(node, "ctx", None), ast.Store)
        if len(getattr(node, "elts", [])) > 1 and not is_assigned_to:  # A tuple, list or set.
            for item, rest in each_left_out(node.elts):
                yield Change(node, changed(node, elts=rest), f"without {self.quoted(item)}")

    def calls(self, node):
        if not isinstance(node, ast.Call):
            return
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        if name in CLEANING_METHODS and isinstance(node.func, ast.Attribute) and not node.args:
            yield Change(node, node.func.value, f"without `{name}`")
        elif name in CLEANING_FUNCTIONS and node.args:
            yield Change(node, node.args[0], f"without `{name}`")
        for keyword, rest in each_left_out(node.keywords):
            yield Change(node, changed(node, keywords=rest), f"without {self.quoted(keyword)}")

    def branches(self, node):
        if isinstance(node, ast.If | ast.IfExp):
            tests = [node.test]
        elif isinstance(node, ast.match_case) and node.guard:
            tests = [node.guard]
        else:
            tests = getattr(node, "ifs", [])
        for test in tests:
            yield Change(test, "True", "is always true")
            yield Change(test, "False", "is never true")

    def statements(self, node):
        simple = ast.Expr | ast.Assign | ast.AugAssign | ast.Return | ast.Raise | ast.Break
        is_a_docstring = isinstance(node, ast.Expr) and is_constant(node.value, str)
        if isinstance(node, simple | ast.Continue) and not is_a_docstring:
            yield Change(node, "pass", "is deleted")
        if isinstance(node, ast.Continue):
            yield Change(node, "break", "becomes `break`")
        if isinstance(node, ast.With | ast.AsyncWith):
            body = textwrap.indent(ast.unparse(node.body), " " * (node.col_offset + 4))
            yield Change(node, f"if True:\n{body}", "is not entered", node.items[0].context_expr)

    def caught_types(self, node):
        if isinstance(node, ast.ExceptHandler) and node.type:
            catches_all = ast.unparse(node.type) == "Exception"
            for other in ("BaseException", "OSError") if catches_all else ("Exception",):
                yield Change(node.type, other, f"becomes `{other}`")

    def changes(self, node):
        """In the order of the source. The text of an f-string is wording, so it stays."""
        if isinstance(node, ast.JoinedStr):
            return
        kinds = self.bounds, self.constants, self.operands, self.calls
        for kind in (*kinds, self.branches, self.statements, self.caught_types):
            yield from kind(node)
        for field, value in ast.iter_fields(node):
            if field not in ("annotation", "returns"):
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST):
                        yield from self.changes(child)

    def applied(self, change):
        start, end = self.span(change.node)
        new = change.new if isinstance(change.new, str) else f"({ast.unparse(change.new)})"
        return self.source[:start].decode() + new + self.source[end:].decode()


def todos_by_line(solution):
    """For each line inside an answer, the number of its TODO."""
    todos = {}
    for answer in ANSWER.finditer(solution):
        todo = int(TODO.findall(solution, 0, answer.start())[-1])
        first, last = (solution.count("\n", 0, offset) + 1 for offset in answer.span())
        todos |= dict.fromkeys(range(first, last), todo)
    return todos


def compiles(code):
    """A mutant that Python refuses would be red for no good reason."""
    try:
        compile(code, "mutant", "exec")
    except SyntaxError:
        return False
    return True


def mutants(solution):
    """Each mutant's code, by its name."""
    mutator, todos = Mutator(solution), todos_by_line(solution)
    found, times_seen = {}, Counter()
    for change in mutator.changes(mutator.tree):
        if todo := todos.get(change.node.lineno):
            code = mutator.quoted(change.named_after or change.node)
            name = f"TODO {todo}: {code} {change.description}"
            times_seen[name] += 1
            name += f" ({times_seen[name]})" if times_seen[name] > 1 else ""
            found[name] = mutator.applied(change)
    return found
