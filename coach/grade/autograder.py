"""`coach autograder`: packs the coach and an instructor's course into a zip for Gradescope.

The zip's layout follows docs/specs.md in gradescope/autograder_samples.
"""

import io
import shlex
import stat
import zipfile
from pathlib import Path

import coach
import supervisor_kata
from coach import screen
from coach.bundled import escape
from coach.course import BUNDLED, read_text
from coach.files import Files
from coach.grade import package
from coach.grade.assignment import Assignment
from coach.grade.checker import check_files
from coach.handout.record import RECORD, Record, digest
from coach.handout.scenarios import mix
from coach.lms.sheets import save

UNSEEN = Path("unseen")  # Where the scenarios of --scenarios go, in the packed course.
EXTRAS = {"agents_sdk": "agents"}  # The optional dependency group that a kata needs, by kata name.

GRADE = """\
cd /autograder/source/course
export PYTHONPATH=/autograder/source/program
/autograder/venv/bin/python -m coach grade"""

SETUP = """\
#!/usr/bin/env bash
set -e
if ! python3 -c "import ensurepip" 2>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3 python3-venv
fi
if ! python3 -c "import sys; sys.exit(sys.version_info < (3, 10))"; then
    echo "Choose a base image whose python3 is 3.10 or later." >&2
    exit 1
fi
python3 -m venv /autograder/venv
/autograder/venv/bin/python -m pip install -r /autograder/source/requirements.txt

# Grade the starter once. If grading can't work here, the build fails, and no learner is affected.
{grade} {starter} {options} >/dev/null
"""

RUN = """\
#!/usr/bin/env bash
{grade} /autograder/submission {options} --gradescope /autograder/results/results.json
"""


def write(assignment: Assignment, path: Path) -> None:
    options = shlex.join(_options(assignment))
    starter = assignment.katas[0].learner.as_posix()
    scripts = {
        Path("setup.sh"): SETUP.format(grade=GRADE, starter=starter, options=options).encode(),
        Path("run_autograder"): RUN.format(grade=GRADE, options=options).encode(),
    }
    files = scripts | {Path("requirements.txt"): _requirements(assignment)}
    files |= {"program" / name: content for name, content in _program().items()}
    files |= {"course" / name: content for name, content in _course(assignment).items()}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name.as_posix())
            entry.create_system = 3  # Unix, so that the modes count even if Windows wrote the zip.
            entry.external_attr = (stat.S_IFREG | (0o755 if name in scripts else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    for line in assignment.summary:
        screen.say(escape(line))
    screen.keep_earlier(path)
    save(path, packed.getvalue())
    screen.say(
        f"Wrote {path}. Upload this zip to Gradescope. Do not give the zip to learners, because "
        "it contains solutions."
    )


def _options(assignment: Assignment) -> list[str]:
    options = []
    for kata in assignment.katas:
        weight = assignment.weights.get(kata.name)
        suffix = f"={float(weight):f}".rstrip("0").rstrip(".") if weight else ""
        options += ["--kata", kata.name + suffix]
    if assignment.mixed.chosen:
        options += ["--scenarios", UNSEEN.name]
        if not any(grader.unseen for grader in assignment.graders):
            options += ["--show-scenarios"]
    return [*options, "--timeout", f"{assignment.graders[0].seconds:.0f}", "--jobs", "1"]


def _requirements(assignment: Assignment) -> bytes:
    """The coach's dependencies, and the packages in the course's requirements.txt."""
    project = package.project()
    packages = list(project["dependencies"])
    for kata in assignment.katas:
        packages += project["optional-dependencies"].get(EXTRAS.get(kata.name), [])
    own = assignment.course.root / "requirements.txt"
    lines = read_text(own).splitlines() if own.is_file() else []
    return "\n".join([*packages, *lines, ""]).encode()


def _program() -> Files:
    """The files of this coach, in the layout of its wheel, with the data that it imports."""
    data = Path("coach/data")
    folders = {
        Path("coach"): Path(coach.__file__).parent,
        Path("supervisor_kata"): Path(supervisor_kata.__file__).parent,
    }
    files = {
        name / file.relative_to(folder): file.read_bytes()
        for name, folder in folders.items()
        for file in sorted(folder.rglob("*.py"))
        if file.relative_to(folder).parts[0] != data.name
    }
    for file in [BUNDLED / "pyproject.toml", *sorted(BUNDLED.glob("harness/**/*.py"))]:
        files[data / file.relative_to(BUNDLED)] = file.read_bytes()
    return files


def _course(assignment: Assignment) -> Files:
    """The files of the course.

    Katas that are not graded are included too, because a learner may import such a kata, or submit
    its file by mistake.
    """
    course = assignment.course
    starters = course.starters()
    katas = [kata for kata in course.katas if kata.name in starters]
    files = check_files(course, katas, mix(course, assignment.katas, None).files)
    files |= {kata.starter_copy: starters[kata.name].encode() for kata in katas}
    files |= {grader.kata.solution: grader.solution.encode() for grader in assignment.graders}
    for file, place in assignment.mixed.places.items():
        if place:
            files[UNSEEN.joinpath(*place.parts[1:])] = file.read_bytes()
    # Without a record, the coach would treat a scenario in a subfolder of scenarios/ as private.
    hashes = {path.as_posix(): digest(content) for path, content in files.items()}
    return files | {RECORD: Record(sha256=hashes).content()}
