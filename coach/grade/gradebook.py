"""What the instructor reads after grading: the CSV and the summary."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from coach import screen
from coach.bundled import escape
from coach.grade.marks import Mark, parts
from coach.lms.sheets import cell, new_sheet, number

Todos = dict[str, list[int]]  # Each kata's TODOs.
LATE = {True: "yes", False: "no", None: ""}


def _point_columns(todos: Todos) -> list[str]:
    if len(todos) == 1:
        return parts(*todos.values())
    return [f"{kata}_{name}" for kata in todos for name in ("score", "status", *parts(todos[kata]))]


class Gradebook:
    def __init__(self, file: TextIO | None, todos: Todos) -> None:
        self.file = file
        self.header = ["learner", "score", "max_score", "status", *_point_columns(todos)]
        self.header += ["first_failure", "late", "notes"]
        self.rows: list[list[str]] = []
        self.final_scores: list[float] = []
        self.rules: Counter[str] = Counter()
        self.to_look_at: list[str] = []
        self._write([self.header])

    def _write(self, rows: list[list[str]]) -> None:
        if self.file:
            csv.writer(self.file).writerows(rows)
            self.file.flush()  # Whatever ends the run, the finished rows are on disk.

    def add(self, mark: Mark) -> None:
        row = [cell(mark.learner), number(mark.score), number(mark.max_score), mark.status]
        for kata, one in mark.grades.items():
            if len(mark.grades) > 1:
                row += [str(one.score), one.status]
            row += [str(int(point)) for point in one.points.values()]
            self.rules.update(mark.label(kata, rule) for rule in one.rules)
        warnings = mark.warnings
        notes = [text for text in warnings if text != mark.first_failure] + mark.hand_in.notes
        row += [cell(mark.first_failure), LATE[mark.hand_in.owner.late], cell(" ".join(notes))]
        if warnings:
            files = mark.hand_in.notes[:1] if mark.doubt else []
            line = f"{mark.learner}: {' '.join(warnings + files)}"
            self.to_look_at.append(escape(line))
        if not mark.doubt:
            self.final_scores.append(float(mark.score))
        self.rows.append(row)
        self._write([row])

    def sort(self) -> None:
        self.rows.sort(key=lambda row: row[0].casefold())
        if self.file and self.file.seekable():
            self.file.seek(0)
            self._write([self.header, *self.rows])  # The same bytes, so nothing is left over.

    def summary(self) -> str:
        statuses = Counter(row[3] for row in self.rows)
        counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
        lines = [f"Graded {len(self.rows)}: {counts}."]
        if self.final_scores:
            mean = sum(self.final_scores) / len(self.final_scores)
            held = ", without the held marks" if len(self.final_scores) < len(self.rows) else ""
            lines[0] += f" Mean score {mean:.1f} of {self.rows[0][2]}{held}."
        if not self.file:
            lines += [""]
            for learner, score, most, status, *_, notes in self.rows:
                lines += [f"  {score} of {most}  {status:<8} {learner}  {notes}".rstrip()]
        if late := [row[0] for row in self.rows if row[-2] == LATE[True]]:
            lines += ["", f"Late, with no points taken off: {', '.join(late)}"]
        if self.to_look_at:
            lines += ["", "To look at:"]
            lines += [f"  {line}" for line in sorted(self.to_look_at, key=str.casefold)]
        if self.rules:
            lines += ["", "The rules that most learners break:"]
            ranked = sorted(self.rules.items(), key=lambda item: (-item[1], item[0]))
            lines += [f"{count:>6}  {rule}" for rule, count in ranked[:8]]
        return "\n".join(lines)


@contextmanager
def opened(path: Path | None, todos: Todos) -> Iterator[Gradebook]:
    if path is None:
        yield (book := Gradebook(None, todos))
        book.sort()
        return
    with new_sheet(path) as file:
        book = Gradebook(file, todos)
        try:
            yield book
        except KeyboardInterrupt:
            screen.say(f"Interrupted. {path} has the {len(book.rows)} rows that were finished.")
            raise
        book.sort()
