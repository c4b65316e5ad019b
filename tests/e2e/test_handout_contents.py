"""What goes into a hand-out, and what is left out of it."""

import codecs
import io
import json
import re
import shutil
import zipfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

from coach.answers import answers, fill
from coach.course import Problem, course_at, find
from coach.files import put
from coach.handout import contents, needs, pages, publishing
from coach.handout.scenarios import mix
from coach.run.results import OtherFormat
from tests.support import ROOT, Course, edited, solution

SECRET = "Zanzibar"
UNSEEN = f'kata = "routing"\nmessage = "{SECRET}"\n'
OWN_ANSWERS = dict.fromkeys(answers(solution("routing")), f"return {SECRET}")
PRIVATE = {
    "katas/routing/unseen/exam.toml": UNSEEN,
    "katas/routing/unseen.toml": UNSEEN,
    "katas/routing/scenarios/unseen/exam.toml": UNSEEN,
    "scenarios/Exam 2/exam.toml": f'task = "{SECRET}"\nsteps = [{{ answer = "Done" }}]',
    "katas/routing/marks.csv": SECRET,
    "katas/routing/scenarios/marks.csv": SECRET,
    "katas/routing/notes.md": SECRET,
    "katas/routing/routing_old.py": fill(solution("routing"), OWN_ANSWERS),
    "katas/routing/Copy of solution.py": solution("routing") + f"# {SECRET}",
    "katas/routing/checks/next_year.py": f"# {SECRET}",
    "katas/review/suspects/m.py": f"# {SECRET}",
    "katas/review/suspects/marks.csv": SECRET,
    "katas/draft/draft.py": f"# {SECRET}",
    "katas/curve.py": f"# {SECRET}",
    "harness/next_week.py": f"# {SECRET}",
    "harness/loop/exam.toml": SECRET,
    "scenarios/roster.csv": SECRET,
    "docs/exam.md": SECRET,
}
FEEDBACK = {f"katas/routing/feedback/learner{number}.txt": SECRET for number in range(30)}
SETTINGS = ".vscode/settings.json"


def write(folder, files):
    for name, text in files.items():
        put(folder / name, text.encode())


def read(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def files_of(folder, *names, solutions=False):
    course = course_at(folder)
    katas = list(map(course.kata, names)) or course.katas
    return contents.hand_out(course, katas, solutions, mix(course, katas, None))


def append(path, text):
    path.write_bytes(path.read_bytes() + text.encode())


class Written(NamedTuple):
    files: dict
    output: str


@pytest.fixture(scope="module")
def from_an_untidy_course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untidy")
    course = course_at(Course(folder / "course").path)
    write(course.root, PRIVATE | FEEDBACK | {SETTINGS: SECRET})
    katas = list(map(course.kata, ("control", "review", "routing")))
    written = {}
    for name, solutions in ("default", True), ("no-solutions", False):
        with redirect_stdout(io.StringIO()) as output:
            publishing.create(course, folder / name, katas, solutions, None)
        written[name] = Written(read(folder / name), output.getvalue())
    write(folder / "no-solutions", {"scenarios/later/exam.toml": UNSEEN, "marks.csv": SECRET})
    with redirect_stdout(io.StringIO()) as output:
        publishing.update(course, folder / "no-solutions", [], False, None, folder / "week2.zip")
    with zipfile.ZipFile(folder / "week2.zip") as packed:
        zipfile.ZipFile(packed.open("update.pyz")).extractall(folder / "unpacked")
    return written | {"update.pyz": Written(read(folder / "unpacked/course"), output.getvalue())}


@pytest.mark.slow
@pytest.mark.parametrize("way", ["default", "no-solutions", "update.pyz"])
def test_private_files_are_left_out_and_named(from_an_untidy_course, way):
    files, output = from_an_untidy_course[way]
    output = output.replace("\\", "/")
    assert [name for name in files if SECRET.encode() in files[name]] == []
    assert b"exam" not in files[".handout.json"]
    in_subfolders = {name for name in PRIVATE if re.search("scenarios/.*/", name)}
    assert [name for name in PRIVATE.keys() - in_subfolders if name not in output] == []
    assert [name for name in in_subfolders if name.rpartition("/")[0] not in output] == []
    assert re.search(r"katas/routing/feedback/\D+30\b", output)
    assert ("scenarios/later" in output) == (way == "update.pyz")
    assert "CHANGELOG.md" not in files
    assert files[SETTINGS] == (ROOT / SETTINGS).read_bytes()


@pytest.mark.slow
def test_every_file_of_the_course_is_needed_by_some_kata_or_by_the_judge():
    """If this fails for a new file, import it, or link to it in its kata's README."""
    files, left_out = files_of(ROOT, solutions=True)
    assert left_out == []
    folders = map(Path, ("harness", "katas", "desk", "scenarios"))
    unused = {path for top in folders for path in needs.files_under(ROOT, top)} - files.keys()
    assert {path.parent.as_posix() for path in unused} <= {"harness/judge", "harness/chat"}


@pytest.mark.slow
def test_no_page_has_an_answer_or_a_part_for_maintainers():
    files, _ = files_of(ROOT)
    maintainers = rb"`make |\btests/|\.ci/|development\.md|CHANGELOG|<!--|approve\(step\) is True"
    found = {path: re.findall(maintainers, files[path]) for path in files if path.suffix == ".md"}
    assert {path: words for path, words in found.items() if words} == {}


def test_a_kata_takes_what_it_imports_names_and_links(course):
    taken = {
        "helper.py": "from .deep import inner",
        "deep/__init__.py": "",
        "deep/inner.py": "import_module('katas.routing.late'); open(HERE / 'data' / 'names.txt')",
        "late.py": "CASES = (HERE / 'cases').glob('*'); WORDS = 'words.json'; 'feedback'",
        "data/names.txt": "",
        "words.json": "",
        "cases/one.json": "",
        "extra.md": "![A chart](<my chart.png>) [Mine](routing.py) [The answers](solution.py)",
        "my chart.png": "",
        "my data.csv": "",
        "reading/one.txt": "",
    }
    left = ["cases/old/two.json", "data/marks.csv", "feedback/one.txt", "notes.md", "quoted.txt"]
    folder = course.path / "katas/routing"
    write(folder, taken | dict.fromkeys(left, ""))
    course.write("my own answers", "routing")
    append(folder / "test_routing.py", "from katas.routing import helper\n")
    links = '[More](./extra.md#top), [data](my%20data.csv "Title"), [texts](reading/), [all](.)'
    hidden = "<!-- with solutions -->\n[Notes](notes.md)\n<!-- end -->\n```\n[0](quoted.txt)\n```"
    append(folder / "README.md", f"\n{links}\n{hidden}\n")

    files, left_out = files_of(course.path, "routing")
    assert [name for name in taken if Path("katas/routing", name) not in files] == []
    assert left_out == [Path("katas/routing", name) for name in left]
    assert Path("katas/routing/solution.py") not in files
    assert b"my own answers" not in files[Path("katas/routing/routing.py")]
    assert links.encode() in files[Path("katas/routing/README.md")]
    assert Path("katas/routing/notes.md") in files_of(course.path, "routing", solutions=True)[0]


def test_a_table_that_learners_fill_in_stays_in_a_lesson(course):
    exercise = "\n## Your results\n\nAdd a row for each run.\n\n| Run | Result |\n|---|---|\n"
    append(course.path / "katas/routing/README.md", exercise)
    files, _ = files_of(course.path, "routing")
    assert exercise.encode() in files[Path("katas/routing/README.md")]


@pytest.mark.slow
def test_a_file_that_the_checks_need_is_never_left_out(course, tmp_path):
    folder, source = course.path / "katas/routing", course_at(course.path)
    write(folder, {"names.txt": "Ann"})
    append(folder / "test_routing.py", "Path(__file__).with_name('names' + '.txt').read_text()\n")
    arguments = source, tmp_path / "out", [source.kata("routing")], False, None
    with pytest.raises(Problem, match=r"katas/routing/names\.txt"):
        publishing.create(*arguments)
    assert not (tmp_path / "out").exists()
    append(folder / "README.md", "[The names](names.txt)\n")
    publishing.create(*arguments)
    assert (tmp_path / "out/katas/routing/names.txt").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_answer_in_a_needed_file_stops_the_hand_out(course, encoding):
    answer = max(answers(solution("context")).values(), key=len)
    (course.path / "katas/routing/tips.txt").write_text(answer, encoding)
    append(course.path / "katas/routing/README.md", "[Tips](tips.txt)\n")
    with pytest.raises(Problem, match=r"katas/routing/tips\.txt"):
        files_of(course.path, "routing")


@pytest.mark.slow
def test_scenarios_that_the_instructor_chose_are_handed_out_and_named(course, tmp_path, capsys):
    source, folder = course_at(course.path), course.path / "katas/routing"
    write(folder, {"scenarios/added.toml": UNSEEN, "scenarios/practice/week 2/one.toml": UNSEEN})
    katas, own = [source.kata("routing")], tmp_path / "own"
    publishing.create(source, own, katas, True, folder / "scenarios/practice")
    assert "katas/routing/scenarios/added.toml" in capsys.readouterr().out
    for files in read(own), [path.as_posix() for path in files_of(own)[0]]:
        assert {"katas/routing/scenarios/added.toml", "scenarios/week 2/one.toml"} <= set(files)


@pytest.mark.parametrize(
    "text",
    [
        "A\n<!-- with solutions -->\nanswer\n<!-- end -->\nB",
        "\ufeffA\r\n<!-- with solutions --> \r\nanswer\r\n<!-- end -->  \r\nB",
        "A\nB<!--With Solutions-->answer<!--END-->",
        "A\n<!-- with solutions -->\n<!-- for maintainers -->\nx\n<!-- end -->\n"
        "answer\n<!-- end -->\nB",
    ],
)
def test_a_marked_part_goes_however_it_is_typed(text):
    page = Path("page.md")
    assert pages.without_marked_parts(page, text.encode(), solutions=False) == "A\nB"
    in_a_course = pages.without_marked_parts(page, text.encode(), solutions=True)
    assert "answer" in in_a_course
    assert pages.without_marked_parts(page, in_a_course.encode(), solutions=False) == "A\nB"


@pytest.mark.parametrize("content", [b"<!-- with solutions -->\nanswer\n", codecs.BOM_UTF16])
def test_a_page_that_cannot_be_fitted_is_named(content):
    with pytest.raises(Problem, match=r"page\.md"):
        pages.without_marked_parts(Path("page.md"), content, solutions=False)


ON_CALL = """
def logs(text): return f"The logs say: {text}"
def rollback(text): return f"Rolled back: {text}"
SPECIALISTS, ACTIONS = {"logs": logs}, {"rollback": rollback}
"""


@pytest.mark.slow
def test_the_readme_and_the_first_replay_follow_the_manuals_example(course, tmp_path, capsys):
    def hand_out(name):
        publishing.create(source, tmp_path / name, [source.kata("control")], False, None)
        return capsys.readouterr().out

    source = course_at(course.path)
    write(course.path, {"specialists.py": ON_CALL})
    assert needs.EXAMPLE.as_posix() in hand_out("before")

    manual = (ROOT / "docs/scenarios.md").read_text("utf-8")
    example = re.findall(r"(?s)```toml\n(.*?)```", manual)[-1]
    write(course.path, {needs.EXAMPLE: edited(example, "max_turns", "max_truns")})
    with pytest.raises(Problem, match=r"story\.toml.*max_truns"):
        hand_out("broken")

    write(course.path, {needs.EXAMPLE: "\ufeff" + example.replace("\n", "\r\n")})
    assert needs.EXAMPLE.as_posix() not in hand_out("out")
    readme = (tmp_path / "out/README.md").read_text("utf-8")
    replay, diagram = re.findall(r"(?s)```(?:text|mermaid)\n(.*?)```", readme)
    course.path = tmp_path / "out"
    played = course.python("-m", "harness.replay", "--kata", "control")
    assert (played.returncode, replay in played.stdout) == (1, True)
    assert diagram.startswith("sequenceDiagram")
    assert ("rollback" in replay, "rollback" in diagram, "INV-123" in readme) == (True, True, False)


@pytest.mark.slow
def test_an_older_course_is_handed_out_only_if_the_coach_can_grade_it(course, tmp_path, capsys):
    source, report = course_at(course.path), course.path / "harness/report.py"
    katas = [source.kata("control")]
    publishing.create(source, tmp_path / "same", katas, False, None)
    assert "harness/" not in capsys.readouterr().out

    append(report, "# An earlier version.\n")
    publishing.create(source, out := tmp_path / "older", katas, False, None)
    assert "harness/" in capsys.readouterr().out
    assert (out / "harness/report.py").read_bytes() == report.read_bytes()

    no_verdicts = json.dumps({"file": "supervisor.py", "checks": []})
    report.write_text(f"import sys, pathlib; pathlib.Path(sys.argv[2]).write_text({no_verdicts!r})")
    shutil.rmtree(out)
    with pytest.raises(OtherFormat):
        publishing.create(source, out, katas, False, None)
    assert not out.exists()


def test_grading_uses_the_files_that_learners_got():
    course = find()
    katas = [course.kata("evaluation")]
    handed_out, _ = files_of(ROOT, "evaluation")
    graded = contents.check_files(course, katas)
    code = {path: content for path, content in graded.items() if path.suffix != ".md"}
    assert code.items() <= handed_out.items()
    assert Path("katas/evaluation/messages.csv") in graded
