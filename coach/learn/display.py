"""Shows a learner's results."""

from rich.text import Text

from coach.bundled import escape_lines
from coach.run.results import Result
from coach.screen import console

STYLES = {"passed": "green", "skipped": "yellow", "blocked": "yellow"}
BAR = 30


def kata_line(result: Result, width: int = 0, columns: int = 0) -> None:
    """In a list, `width` is the length of the longest name, and `columns` the most TODOs."""
    line = Text(f"{result.kata:<{width}}  ")
    todos = result.done_by_todo()
    verdicts = {one.todo: one.verdict for one in result.verdicts}
    boxes = {"held": "x", "unchecked": "?" if "broken" in verdicts.values() else " "}
    for todo, verdict in verdicts.items():
        line.append(f"[{boxes.get(verdict, ' ')}] {todo}  ", "green" if todos[todo] else "")
    line.append(" " * len("[x] 1  ") * (columns - len(todos)) if todos else "")
    if result.status == "passed":
        line.append("done", "green")
    elif result.status == "skipped":
        line.append(f"skipped: {escape_lines(result.message)}", "yellow")
    elif result.status == "failed":
        line.append(f"{sum(todos.values())} of {len(todos)} TODOs")
        line.append(" (?: not yet checked)" * ("[?]" in line.plain))
    else:
        line.append(result.status, "red")
    console.print(line)


def progress(results: list[Result]) -> None:
    todos = [done for result in results for done in result.done_by_todo().values()]
    filled = BAR * sum(todos) // max(len(todos), 1)
    katas = sum(result.status == "passed" for result in results)
    counts = f"] {sum(todos)} of {len(todos)} TODOs, {katas} of {len(results)} katas"
    console.print(Text.assemble("[", ("#" * filled, "green"), "." * (BAR - filled), counts))


def check_lines(result: Result) -> None:
    """Print a line for each of the first checks, and one line for the whole deep stage."""
    for one in result.checks:
        if one.stage == "readable" and one.label:
            _status_line(one.status, one.label)
    deep = [one for one in result.checks if one.stage == "deep"]
    if failed := sum(one in deep for one in result.failures):
        _status_line("failed", f"The deep stage: {failed} of {len(deep)} checks fail.")
    elif passed := sum(one.status == "passed" for one in deep):
        _status_line("passed", f"The deep stage: {passed} checks pass.")
    for status, why in dict.fromkeys((one.status, one.message) for one in deep):
        if status == "blocked" or (status == "skipped" and not failed):
            _status_line(status, why)


def _status_line(status: str, label: str) -> None:
    console.print(Text.assemble((f"  {status:<8}", STYLES.get(status, "red")), escape_lines(label)))
