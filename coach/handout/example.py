"""Puts the instructor's own example scenario into kata 1's README."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from coach.bundled import manifest
from coach.course import BUNDLED, FIRST, Course, Problem, read_text
from coach.handout.needs import EXAMPLE
from coach.handout.scenarios import validate_scenarios
from coach.run import results
from coach.run.process import run_python

REPLAY_BLOCK = re.compile(rf"(?s)(harness\.replay --kata {FIRST}\b.*?```text\n).*?(?=```)")
DIAGRAM_BLOCK = re.compile(r"(?s)(```mermaid\n).*?(?=```)")


def is_own(course: Course) -> bool:
    if not (course.root / EXAMPLE).is_file():
        return False
    own, built_in = (read_text(root / EXAMPLE) for root in (course.root, BUNDLED))
    try:
        return manifest.parse_toml(own) != manifest.parse_toml(built_in)
    except ValueError:
        return True


def shown_in(readme: str, course: Course) -> str:
    """The replay shows the scenario on the starter, and the diagram shows it on the solution."""
    if not is_own(course):
        return readme
    validate_scenarios(course, course.root / EXAMPLE)
    kata = course.kata(FIRST)
    top = course.root if (course.root / kata.solution).is_file() else BUNDLED

    _title, *lines = _replay(course, kata.starter())
    verdict = next(place for place, line in enumerate(lines) if line.startswith("Verdict: "))
    replay = "".join(lines[: verdict + 1])
    lines = _replay(course, read_text(top / kata.solution), "--mermaid")
    diagram = "".join(line for line in lines if not line.startswith("Verdict: "))

    readme = REPLAY_BLOCK.sub(lambda block: block[1] + replay, readme, count=1)
    return DIAGRAM_BLOCK.sub(lambda block: block[1] + diagram, readme, count=1)


def _replay(course: Course, code: str, *options: str) -> list[str]:
    with TemporaryDirectory(prefix="coach-") as scratch:
        file = Path(scratch, "supervisor.py")
        file.write_text(code, "utf-8")
        command = ["-B", "-m", "harness.replay", "--kata", FIRST, "--code", str(file), *options]
        ended = run_python(command, course.root, results.inherited_env(), results.SECONDS)
    if "\nVerdict: " not in f"\n{ended.output}":
        raise Problem(
            f"Nothing was written, because {EXAMPLE} can't be played:\n{ended.output.strip()}"
        )
    return [f"{line}\n" for line in ended.output.splitlines()]
