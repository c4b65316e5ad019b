"""Scores, and the three forms that they are reported in: CSV, a summary and Gradescope's JSON."""

import csv
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from coach import screen
from coach.learning import back_up
from coach.results import Result


class Grade(NamedTuple):
    learner: str
    status: str
    points: dict[str, bool]  # One for each TODO, and one for the deep stage.
    messages: dict[str, str]  # Why each lost point was lost.
    first_failure: str
    rules: set[str]

    @property
    def score(self) -> int:
        return sum(self.points.values())


def _parts(todos: list[int]) -> list[str]:
    return [*(f"todo_{todo}" for todo in todos), "deep_stage"]


def grade(learner: str, result: Result, todos: list[int]) -> Grade:
    """A TODO's point rests on its readable checks alone. The deep stage opens only when all
    of them pass, so letting it take points away could make more work earn less."""
    passed = result.readable_by_todo()
    earned = [*(passed.get(todo, False) for todo in todos), result.status == "passed"]
    own = {check.todo: check.message for check in reversed(result.failures)}
    messages = [*(own.get(todo, result.message) for todo in todos), result.message]
    rules = {
        f"TODO {check.blames}: {check.rule}" if check.blames else check.rule
        for check in result.failures
        if check.rule
    }
    return Grade(
        learner,
        "error" if result.status == "skipped" else result.status,
        dict(zip(_parts(todos), earned, strict=True)),
        dict(zip(_parts(todos), messages, strict=True)),
        result.message.partition("\n")[0][:500],
        rules,
    )


def _cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    text = screen.escape(text, keep="")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


class Gradebook:
    def __init__(self, file: TextIO | None, todos: list[int]) -> None:
        self.file = file
        self.header = ["learner", "score", "max_score", "status", *_parts(todos), "first_failure"]
        self.rows: list[list[str]] = []
        self.rules: Counter[str] = Counter()
        self._write([self.header])

    def _write(self, rows: list[list[str]]) -> None:
        if self.file:
            csv.writer(self.file).writerows(rows)
            self.file.flush()  # Whatever ends the run, the finished rows are on disk.

    def add(self, grade: Grade) -> None:
        numbers = [str(grade.score), str(len(grade.points))]
        points = [str(int(point)) for point in grade.points.values()]
        row = [_cell(grade.learner), *numbers, grade.status, *points, _cell(grade.first_failure)]
        self.rows.append(row)
        self.rules.update(grade.rules)
        self._write([row])

    def sort(self) -> None:
        self.rows.sort(key=lambda row: row[0].casefold())
        if self.file and self.file.seekable():
            self.file.seek(0)
            self._write([self.header, *self.rows])  # The same bytes, so nothing is left over.

    def summary(self) -> str:
        statuses = Counter(row[3] for row in self.rows)
        counts = ", ".join(f"{number} {status}" for status, number in statuses.most_common())
        mean = sum(int(row[1]) for row in self.rows) / len(self.rows)
        lines = [f"Graded {len(self.rows)}: {counts}. Mean score {mean:.1f} of {self.rows[0][2]}."]
        if not self.file:
            lines += ["", *(f"  {row[1]} of {row[2]}  {row[3]:<8} {row[0]}" for row in self.rows)]
        if ungraded := [row for row in self.rows if row[3] in ("error", "missing")]:
            lines += ["", "To look at:", *(f"  {row[0]}: {row[-1]}" for row in ungraded[:10])]
            lines += [f"  and {len(ungraded) - 10} more"] * (len(ungraded) > 10)
        if self.rules:
            lines += ["", "The rules that most learners break:"]
            ranked = sorted(self.rules.items(), key=lambda item: (-item[1], item[0]))
            lines += [f"{number:>6}  {rule}" for rule, number in ranked[:8]]
        return "\n".join(lines)


@contextmanager
def opened(path: Path | None, todos: list[int]) -> Iterator[Gradebook]:
    if path is None:
        yield (book := Gradebook(None, todos))
        book.sort()
        return
    if path.is_file() and path.stat().st_size:
        screen.say(f"The earlier {path.name} is kept as {back_up(path, path.parent).name}")
    # With the byte-order mark, Excel reads the names as UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        book = Gradebook(file, todos)
        try:
            yield book
        except KeyboardInterrupt:
            screen.say(f"Interrupted. {path} has the {len(book.rows)} rows that were finished.")
            raise
        book.sort()


def write_gradescope(grade: Grade, path: Path) -> None:
    tests = [
        {
            "name": part.replace("todo_", "TODO ").replace("deep_stage", "Deep stage"),
            "score": int(earned),
            "max_score": 1,
            "status": "passed" if earned else "failed",
            "output": "" if earned else screen.escape(grade.messages[part]),
            "output_format": "text",
        }
        for part, earned in grade.points.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"score": grade.score, "tests": tests}, indent=2), "utf-8")
