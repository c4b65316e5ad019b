"""`coach init`: writes a course that runs on bare Python."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from coach import results
from coach.course import FIRST, Course, Kata, Problem, read_text
from coach.process import run_python

Files = dict[Path, bytes]

ALWAYS = ("conftest.py", "fake_model.py", "specialists.py", "harness", "katas/README.md")
LEARNERS_DOCS = ("coach", "desk", "evaluation", "scenarios")
INSTRUCTORS_DOCS = ("adding-a-kata", "frameworks", "teaching")  # These give answers away.
LINK = re.compile(r"\[([^]]*)\]\((?!\w+:|#)([^)#]+)[^)]*\)")

PYPROJECT = """\
[tool.coach]
# The course, in order. "control" is the top-level kata; every other lives in katas/<name>/.
katas = {katas}

[tool.pytest.ini_options]
testpaths = ["{first_checks}"]
consider_namespace_packages = true
pythonpath = ["."]
"""


def _under(path: Path) -> Iterator[Path]:
    """The file itself, or a folder's files without hidden ones and without compiled code."""
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        parts = file.relative_to(path).parts
        if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield file


def _read(root: Path, *names: str | Path) -> Files:
    files = (file for name in names for file in _under(root / name))
    return {file.relative_to(root): file.read_bytes() for file in files}


def validate_scenarios(course: Course, path: Path) -> None:
    env = results.inherited_env() | {"PRACTICE_SCENARIOS": str(path.absolute())}
    ended = run_python(["-B", "-m", "harness.replay", "--validate"], course.root, env, 600)
    if ended.code:
        raise Problem(ended.output.strip())


def code_files(course: Course, katas: list[Kata], solutions: bool, scenarios: Path | None) -> Files:
    """All that the katas' checks need, with each learner's file at its start."""
    scenarios = scenarios or course.root / "scenarios"
    validate_scenarios(course, scenarios)
    shared = [file.relative_to(course.root) for file in course.root.glob("katas/*.py")]
    files = _read(course.root, *ALWAYS, *shared)
    if scenarios.is_file():
        files[Path("scenarios", f"{scenarios.stem}.toml")] = scenarios.read_bytes()
    else:
        for file in _under(scenarios):
            if file.suffix.lower() == ".toml":
                files["scenarios" / file.relative_to(scenarios)] = file.read_bytes()
    for kata in katas:
        own = [kata.checks, kata.solution] if kata.name == FIRST else [kata.learner.parent]
        files |= _read(course.root, *own)
        files[kata.learner] = kata.starter().encode()
        if not solutions:
            # Also an editor's leftovers, such as solution.py~ or routing.py.bak.
            leftovers = ("solution", f"{kata.learner.name}.", f"{kata.learner.name}~")
            files = {
                path: data for path, data in files.items() if not path.name.startswith(leftovers)
            }
        if kata.solution not in files:
            files[kata.clean_copy] = files[kata.learner]
    return files


def course_files(
    course: Course, katas: list[Kata], solutions: bool, scenarios: Path | None
) -> Files:
    files = code_files(course, katas, solutions, scenarios)
    docs = {*LEARNERS_DOCS, *(INSTRUCTORS_DOCS if solutions else ())}
    if katas == course.katas:
        files |= _read(course.root, "desk")
    files |= _read(course.root, *(f"docs/{name}.md" for name in sorted(docs)))
    names = [kata.name for kata in katas]
    if FIRST in names:
        readme = read_text(course.root / "README.md")
        examples = [path.as_posix() for path in files if path.parts[0] == "scenarios"]
        for example in set(re.findall(r"scenarios/\w+\.toml", readme)) - set(examples):
            readme = readme.replace(example, f'"{examples[0]}"')
    else:
        readme = "# supervisor-kata\n\nStart with [the list of katas](katas/README.md).\n"
    files[Path("README.md")] = readme.encode()
    settings = PYPROJECT.format(katas=json.dumps(names), first_checks=katas[0].checks.as_posix())
    files[Path("pyproject.toml")] = settings.encode()
    for path in files:
        if path.suffix == ".md":
            files[path] = _fit(path, files, solutions).encode()
    return files


def _fit(page: Path, files: Files, solutions: bool) -> str:
    """The page without its marked parts, and without links to what was left out."""
    text = files[page].decode("utf-8-sig").replace("\r\n", "\n")
    marks = "for maintainers" if solutions else "for maintainers|with solutions"
    text = re.sub(rf"<!-- ({marks}) -->.*?<!-- end -->\n", "", text, flags=re.DOTALL)

    def leads_somewhere(link: re.Match[str]) -> bool:
        return Path(os.path.normpath(page.parent / link[2])) in files

    lines = []
    for line in text.splitlines(keepends=True):
        first = LINK.search(line)
        if not (first and line.startswith("|") and not leads_somewhere(first)):
            lines.append(LINK.sub(lambda link: link[0 if leads_somewhere(link) else 1], line))
    return "".join(lines)


def write(files: Files, folder: Path) -> None:
    """All of the files, or none of them if one is in the way."""
    parents = {parent for path in files for parent in path.parents}
    taken = [path for path in files if os.path.lexists(folder / path)]
    taken += [path for path in parents if (folder / path).is_file()]
    if taken:
        more = f" and {len(taken) - 1} more" if len(taken) > 1 else ""
        raise Problem(f"Nothing was written, because this is in the way: {folder / taken[0]}{more}")
    for parent in parents:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        with (folder / path).open("xb") as file:
            file.write(content)
