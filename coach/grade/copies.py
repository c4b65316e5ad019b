"""Finds code that was copied. Comments, docstrings and layout are never compared."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from coach import answers
from coach.course import Course, Kata
from coach.grade.source import bare, bare_lines, text_of

# Sizes are in characters, without layout. A usual line has about 35.
LONG_ANSWER = 1_000  # Two people may write the same correct answer if it is shorter than this.
UNUSUAL_CODE = 100  # An answer is unusual if this much of its code is not in the solution.
COPIED_FROM_CHECKS = 600  # A file has copied from the checks if it shares this much code with them.
COMMON_LINE = 20  # Any code may have a shorter line, such as `except Exception:`.
COPIED_SHARE = 0.8


def fingerprint(source: str) -> bytes:
    return hashlib.sha256(bare(source).encode()).digest()


def course_code(course: Course) -> dict[Path, list[str]]:
    """The lines of each Python file that a hand-out may have, by its path in the course."""
    patterns = "solution.py", "test_supervisor.py", "katas/**/*.py", "harness/**/*.py", "desk/*.py"
    files = (file for pattern in patterns for file in sorted(course.root.glob(pattern)))
    texts = {file.relative_to(course.root): text_of(file.read_bytes()) for file in files}
    texts |= {course.kata(name).learner: text for name, text in course.starters().items()}
    return {path: bare_lines(text) for path, text in texts.items()}


def _size(lines: Iterable[str]) -> int:
    return sum(map(len, lines))


def _is_mostly_in(lines: list[str], code: str) -> bool:
    may_differ = (1 - COPIED_SHARE) * _size(lines)
    for line in lines:
        if line not in code and (may_differ := may_differ - len(line)) < 0:
            return False
    return True


def _is_a_check(path: Path) -> bool:
    return path.parts[0] == "harness" or "checks" in path.parts or path.name.startswith("test_")


class Originals:
    """The course's code. The submissions for one kata are compared with this code."""

    def __init__(self, kata: Kata, solution: str, course: dict[Path, list[str]]) -> None:
        self.starter, self.solution = bare(answers.starter(solution)), bare(solution)
        self.solution_path = kata.solution
        self.answer = self._own_lines(solution)
        own_files = kata.learner, kata.solution
        self.others = {path: "".join(course[path]) for path in course if path not in own_files}
        self.lines_of_checks = {
            line
            for path in filter(_is_a_check, course)
            for line in course[path]
            if len(line) >= COMMON_LINE
        }

    def _own_lines(self, source: str) -> list[str]:
        return [line for line in bare_lines(source) if line not in self.starter]

    def _unusual(self, own_lines: list[str]) -> list[str]:
        return [line for line in own_lines if line not in self.solution]

    def has_own_code(self, source: str) -> bool:
        return bool(self._own_lines(source))

    def is_obvious(self, source: str) -> bool:
        """Whether the answer is short, and very similar to the solution."""
        own = self._own_lines(source)
        return _size(own) < LONG_ANSWER and _size(self._unusual(own)) < UNUSUAL_CODE

    def copied_from(self, source: str) -> Path | None:
        """The course's file that has most of what the learner added to the starter."""
        own = self._own_lines(source)
        unusual = self._unusual(own)
        if _size(unusual) >= UNUSUAL_CODE:
            candidates = {
                path: _size(line for line in unusual if line in code)
                for path, code in self.others.items()
                if _is_mostly_in(own, code) and _is_mostly_in(unusual, code)
            }
            if candidates:
                return max(candidates, key=lambda path: candidates[path])
        if _size(self.answer) >= LONG_ANSWER and _is_mostly_in(self.answer, bare(source)):
            return self.solution_path
        return None

    def copies_from_the_checks(self, source: str) -> bool:
        unusual = self._unusual(self._own_lines(source))
        return _size(self.lines_of_checks.intersection(unusual)) >= COPIED_FROM_CHECKS
