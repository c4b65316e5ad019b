"""What the instructor reads after grading: the CSV and the summary."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from coach import screen
from coach.bundled import escape
from coach.grade.marks import Mark, parts
from coach.lms.sheets import cell, encoded, number

Todos = dict[str, list[int]]  # Each kata's TODOs.
LATE = {True: "yes", False: "no", None: ""}


def _point_columns(todos: Todos) -> list[str]:
    if len(todos) == 1:
        return parts(*todos.values())
    return [f"{kata}_{name}" for kata in todos for name in ("score", "status", *parts(todos[kata]))]


class Gradebook:
    def __init__(self, file: BinaryIO | None, todos: Todos) -> None:
        self.file = file
        self.header = ["learner", "score", "max_score", "status", *_point_columns(todos)]
        self.header += ["first_failure", "late", "notes"]
        self.rows: list[list[str]] = []
        self.final_scores: list[float] = []
        self.rules: Counter[str] = Counter()
        self.to_look_at: list[str] = []
        self.overridden: list[str] = []
        self._write(encoded([self.header]))

    def _write(self, content: bytes) -> None:
        """If the disk is full, write no part of the row: a score of 12 must not become 1."""
        written = 0
        try:
            while self.file and written < len(content):
                written += self.file.write(content[written:])
        except OSError:
            if self.file and self.file.seekable():
                self.file.truncate(self.file.tell() - written)
            raise

    def add(self, mark: Mark) -> None:
        row = [cell(mark.learner), number(mark.score), number(mark.max_score), mark.status]
        for kata, one in mark.grades.items():
            if len(mark.grades) > 1:
                row += [number(one.score), one.status]
            row += [number(point) for point in one.points.values()]
            self.rules.update(mark.label(kata, rule) for rule in one.rules)
        warnings = mark.warnings
        notes = [text for text in mark.instructors_notes if text != mark.first_failure]
        row += [cell(mark.first_failure), LATE[mark.hand_in.owner.late], cell(" ".join(notes))]
        if warnings:
            files = mark.hand_in.notes[:1] if mark.review_reason else []
            line = f"{mark.learner}: {' '.join(warnings + files)}"
            self.to_look_at.append(escape(line))
        if not mark.review_reason:
            self.final_scores.append(float(mark.score))
        if mark.override:
            change = f"{number(mark.score)} (the checks gave {number(mark.checked_score)})"
            self.overridden.append(escape(f"{mark.learner}: {change}"))
        self._write(encoded([row], is_start=False))
        self.rows.append(row)

    def sort(self) -> None:
        self.rows.sort(key=lambda row: row[0].casefold())
        if self.file and self.file.seekable():
            self.file.seek(0)
            # The sorted rows have the same size, so they replace the old rows exactly.
            self.file.write(encoded([self.header, *self.rows]))

    def summary(self) -> str:
        statuses = Counter(row[3] for row in self.rows)
        counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
        lines = [f"Learners graded: {len(self.rows)} ({counts})."]
        if self.final_scores:
            mean = sum(self.final_scores) / len(self.final_scores)
            lines[0] += f" The mean score is {mean:.1f} of {self.rows[0][2]}."
            if len(self.final_scores) < len(self.rows):
                lines[0] += " This mean does not include the marks that are held for review."
        if not self.file:
            lines += [""]
            for learner, score, max_score, status, *_, notes in self.rows:
                lines += [f"  {score} of {max_score}  {status:<8} {learner}  {notes}".rstrip()]
        if late := [row[0] for row in self.rows if row[-2] == LATE[True]]:
            lines += ["", f"Late submissions (no points were subtracted): {', '.join(late)}"]
        if self.overridden:
            lines += ["", "Scores that you set with --overrides:"]
            lines += [f"  {line}" for line in sorted(self.overridden, key=str.casefold)]
        if self.to_look_at:
            lines += ["", "To look at:"]
            lines += [f"  {line}" for line in sorted(self.to_look_at, key=str.casefold)]
        if self.rules:
            lines += ["", "The rules that are broken most often, with the number of learners:"]
            ranked = sorted(self.rules.items(), key=lambda item: (-item[1], item[0]))
            lines += [f"{count:>6}  {rule}" for rule, count in ranked[:8]]
        return "\n".join(lines)


@contextmanager
def opened(path: Path | None, todos: Todos) -> Iterator[Gradebook]:
    if path is None:
        yield (book := Gradebook(None, todos))
        book.sort()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    screen.keep_earlier(path)
    # Without a buffer, the finished rows are on disk even if the run is interrupted.
    with path.open("wb", buffering=0) as file:
        book = Gradebook(file, todos)
        try:
            yield book
        except (KeyboardInterrupt, OSError):
            screen.say(
                f"The grading stopped early. {path} has only the {len(book.rows)} rows that were "
                "finished."
            )
            raise
        book.sort()
