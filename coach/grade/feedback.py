"""What a learner reads after grading: a page of text, or Gradescope's results.json."""

import json
import textwrap
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from coach.bundled import escape, escape_lines
from coach.grade.marks import LAST_POINT, Grade, Mark
from coach.lms.sheets import number, save

NOT_FINAL = "This score is not final. Your instructor needs to review your submission."
HALF = "half a point, because this TODO passes the first checks but not the deep stage"
SEE_ABOVE = "You get this point only if every check passes. The failure is shown above."


def title(part: str) -> str:
    return part.replace("todo_", "TODO ").replace(LAST_POINT, "Deep stage")


def _explanations(grade: Grade) -> dict[str, str]:
    """The message for each lost point. A failure that costs several points is shown only once."""
    by_headline: dict[str, str] = {}
    for part, earned in grade.points.items():
        if earned < 1:
            by_headline.setdefault(grade.messages[part].partition("\n")[0], part)
    return {part: escape_lines(grade.messages[part]) for part in by_headline.values()}


def _file_notes(mark: Mark) -> list[str]:
    """With full marks, it does not matter which other files there were."""
    others = mark.hand_in.unexpected_files if mark.score < mark.max_score else []
    return list(map(escape, mark.hand_in.choices + others))


def _point_line(grade: Grade, part: str) -> str:
    earned = grade.points[part]
    if 0 < earned < 1:
        return f"[/] {title(part)}: {HALF}"
    return f"[{'x' if earned else '?' if part in grade.unchecked else ' '}] {title(part)}"


def page(mark: Mark) -> str:
    lines = [escape(mark.learner)]
    lines += [f"Score: {number(mark.score)} of {number(mark.max_score)}"]
    if mark.review_reason:
        lines += [NOT_FINAL]
    if mark.override:
        lines += [f"Your instructor set this score. The checks gave {number(mark.checked_score)}."]
        if mark.override.comment:
            lines += [f"Your instructor's comment: {escape_lines(mark.override.comment)}"]
    for kata, grade in mark.grades.items():
        heading = f"{kata}: {number(grade.score)} of {len(grade.points)} points"
        if mark.weights:
            heading += f", with a weight of {number(mark.weights[kata])}"
        lines += ["", heading, "=" * len(heading)]
        lines += [_point_line(grade, part) for part in grade.points]
        for message in _explanations(grade).values():
            lines += ["", textwrap.indent(message, "    ")]
    if notes := _file_notes(mark):
        lines += ["", *notes]
    return "\n".join(lines) + "\n"


def _gradescope_tests(mark: Mark, kata: str) -> list[dict[str, object]]:
    grade = mark.grades[kata]
    explanations = _explanations(grade)
    tests: list[dict[str, object]] = []
    for part, earned in grade.points.items():
        output = explanations.get(
            part, SEE_ABOVE if part == LAST_POINT else "The reason is shown above."
        )
        if 0 < earned < 1:
            output = f"You get {HALF}.\n\n{output}"
        tests.append(
            {
                "name": mark.label(kata, title(part)),
                "score": _plain(mark.worth(kata) * earned),
                "max_score": _plain(mark.worth(kata)),
                "status": "passed" if earned == 1 else "failed",
                "output": "" if earned == 1 else output,
                "output_format": "text",
            }
        )
    return tests


def write_gradescope(mark: Mark, path: Path) -> None:
    tests = [test for kata in mark.grades for test in _gradescope_tests(mark, kata)]
    notes = [NOT_FINAL] * bool(mark.review_reason) + _file_notes(mark)
    _write_results(path, _plain(mark.score), "\n".join(notes), tests)


def write_gradescope_fault(path: Path) -> None:
    """Write a result that says that grading failed.

    The cause is printed instead, because Gradescope shows printed output only to instructors.
    """
    text = "Your work was not graded, because the autograder could not run. Tell your instructor."
    _write_results(path, 0, text, [])


def _plain(score: Fraction) -> float:
    return int(score) if score.denominator == 1 else round(float(score), 4)


def _write_results(path: Path, score: float, output: str, tests: Sequence[object]) -> None:
    results = {"score": score, "output": escape_lines(output), "output_format": "text"}
    results |= {"stdout_visibility": "hidden", "tests": tests}
    save(path, json.dumps(results, indent=2).encode())
