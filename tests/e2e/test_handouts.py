"""`coach init`, from the checkout and from each kind of install."""

import json
import re
import shutil
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from coach import files as written
from coach.answers import answers, starter
from coach.course import find
from coach.handout import contents
from coach.handout.scenarios import mix
from harness.live.__main__ import RUNNERS
from tests.model_server import calls, model_server, says
from tests.support import KATAS, ROOT, checks_file, coach, run, solution


def texts(folder):
    return {path: path.read_text("utf-8") for path in folder.rglob("*") if path.is_file()}


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def dead_links(folder):
    return [
        (page.name, target)
        for page in (*folder.glob("*.md"), *folder.glob("[dk]*/**/*.md"))
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose(page))
        if not (page.parent / target).exists()
    ]


def test_the_checkouts_links_lead_somewhere():
    assert dead_links(ROOT) == []


def test_no_solutions_means_no_answer_anywhere(course, tmp_path):
    for kata in KATAS:
        course.write(solution(kata), kata)  # The instructor has solved their own copy.
    coach("init", out := tmp_path / "out", "--no-solutions", cwd=course.path)
    everything = " ".join(" ".join(texts(out).values()).split())
    for kata in KATAS:
        for answer in answers(solution(kata)).values():
            assert " ".join(answer.split()) not in everything
    assert "BEGIN SOLUTION" not in everything
    assert "PRACTICE_SOLUTION" not in (out / "README.md").read_text("utf-8")
    assert "pipx install" not in (out / "docs/coach.md").read_text("utf-8")
    assert str(course.path) not in everything
    assert dead_links(out) == []
    cited = set(re.findall(r"docs/[\w-]+\.md", everything))
    assert {page for page in cited if (ROOT / page).exists() and not (out / page).exists()} == set()
    assert "failures=5" in run(sys.executable, "-S", "-m", "unittest", cwd=out).stdout
    levels = [coach("hint", "control", "--todo", "1", "--level", n, cwd=out) for n in "23"]
    assert [level.returncode for level in levels] == [0, 2]
    (out / "supervisor.py").write_text("my work")
    coach("reset", "control", "--yes", cwd=out)
    assert (out / "supervisor.py").read_text() == starter(solution())


@pytest.mark.slow
@pytest.mark.parametrize("kata", ["evaluation", "approvals"])
def test_one_kata_stands_alone_with_other_scenarios(tmp_path, kata):
    (mine := tmp_path / "mine").mkdir()
    shutil.copy(ROOT / "scenarios/nagging.toml", mine)
    coach("init", "out", "--katas", kata, "--scenarios", "mine", cwd=tmp_path)
    out = tmp_path / "out"
    played = ["nagging.toml"] * (kata == "approvals")  # It plays kata 1's scenarios.
    assert [path.name for path in out.glob("scenarios/*.toml")] == played
    assert not (out / "supervisor.py").exists()
    index = (out / "katas/README.md").read_text("utf-8")
    assert "desk" not in index
    assert "---|\n\n" not in index  # A table with no rows.
    assert ("## The core path" in index) == (kata in KATAS[:4])
    assert (out / "docs/evaluation.md").exists() == (kata == "evaluation")
    assert dead_links(out) == []
    assert coach("check", cwd=out, PRACTICE_SOLUTION="1").returncode == 0


@pytest.mark.slow
def test_a_live_run_works_from_a_hand_out_of_one_kata(tmp_path):
    coach("init", "out", "--katas", "tool_calls", "--no-solutions", cwd=tmp_path)
    (tmp_path / "out/katas/tool_calls/tool_calls.py").write_text(solution("tool_calls"), "utf-8")
    with model_server(calls(("hr", "Hello")), says("Done.")) as server:
        live = sys.executable, "-m", "harness.live", "--base-url", server.url, "--model", "tiny"
        present, absent = (
            run(*live, "--kata", kata, "Ask HR", cwd=tmp_path / "out")
            for kata in ("tool_calls", "control")
        )
    assert present.returncode == 0 and "HR checked the handbook" in present.stdout
    assert absent.returncode == 2 and "tool_calls" in absent.stdout


@pytest.mark.slow
def test_init_writes_nothing_over_a_file_or_from_a_bad_scenario(tmp_path):
    (tmp_path / "supervisor.py").write_text("my work")
    refused = coach("init", ".", cwd=tmp_path)
    assert (refused.returncode, "supervisor.py" in refused.stdout) == (2, True)
    assert texts(tmp_path) == {tmp_path / "supervisor.py": "my work"}
    (tmp_path / "bad.toml").write_text("task =")
    assert "bad.toml" in coach("init", "out", "--scenarios", ".", cwd=tmp_path).stdout
    assert not (tmp_path / "out").exists()


def test_an_init_that_fails_can_be_run_again(tmp_path, monkeypatch):
    files, out = {Path("a/b/one"): b"1", Path("two"): b"2"}, tmp_path / "new/out"

    def full_disk(path, content, put=written.put):
        if path.name == "two":
            raise OSError("No space left on device")
        put(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(contents, "put", full_disk)
        contents.write(files, out)
    assert list(tmp_path.iterdir()) == []
    written.put(out / "a/b/one", b"1")  # As a run that was killed leaves it.
    contents.write(files, out)
    assert texts(out) == {out / "a/b/one": "1", out / "two": "2"}


@pytest.mark.slow
def test_the_desk_comes_with_the_katas_that_it_uses():
    course = find()
    mixed = mix(course, course.katas, None)
    for count, has_desk in ((len(course.katas), True), (8, False)):
        files, _ = contents.hand_out(course, course.katas[:count], False, mixed)
        for name in ("desk/__main__.py", "docs/desk.md", "docs/desk-reference.md"):
            assert (Path(name) in files) == has_desk


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_coach_writes_a_working_course(tmp_path, source):
    project = tmp_path / "project"
    shutil.copytree(ROOT, project, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    shutil.copytree(ROOT / ".vscode", project / ".vscode")
    if source == "wheel":
        assert run(sys.executable, "-m", "build", cwd=project).returncode == 0
        (target,) = project.glob("dist/*.whl")
        with zipfile.ZipFile(target) as wheel:
            assert {re.split("[/-]", name)[0] for name in wheel.namelist()} == {
                "coach",
                "supervisor_kata",
            }
    else:
        who = "-c", "user.name=test", "-c", "user.email=test@example.org"
        for command in ("init",), ("add", "."), (*who, "commit", "-m", "Course"):
            run("git", *command, cwd=project)
        target = f"git+{project.as_uri()}"
    venv.create(tmp_path / "env")
    scripts = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    pip = sys.executable, "-m", "pip", "--python", tmp_path / "env"
    installed = run(*pip, "install", "--no-compile", target, cwd=tmp_path)
    assert installed.returncode == 0, installed.stdout
    assert re.fullmatch(r"coach \d\S+\n", run(scripts / "coach", "--version", cwd=tmp_path).stdout)

    run(scripts / "coach", "init", "out", cwd=tmp_path)
    out = tmp_path / "out"
    assert dead_links(out) == []
    assert list(out.rglob("*.pyc")) == []
    assert (out / ".vscode/settings.json").exists()
    assert "failures=5" in run(sys.executable, "-S", "-m", "unittest", cwd=out).stdout
    if source != "wheel":  # pip builds a wheel from it, so the rest would be the same.
        return
    solved = run(scripts / "coach", "check", "--json", cwd=out, PRACTICE_SOLUTION="1")
    statuses = {kata["kata"]: kata["status"] for kata in json.loads(solved.stdout)["katas"]}
    assert statuses == dict.fromkeys(KATAS, "passed") | {"agents_sdk": "skipped"}
    assert solved.returncode == 1
    skipped = run(scripts / "coach", "check", "agents_sdk", cwd=out).stdout
    assert 'pip install "openai-agents' in skipped
    assert str(scripts) in skipped
    chat = run(
        sys.executable, "-S", "-m", "desk", cwd=out, stdin="My salary\n", PRACTICE_SOLUTION="1"
    )
    assert "hr>" in chat.stdout


@pytest.mark.slow
@pytest.mark.parametrize("kata", [kata for kata in KATAS if kata != "agents_sdk"])
def test_a_one_kata_hand_out_runs_without_what_it_cannot_use(tmp_path, kata):
    coach("init", out := tmp_path / "out", "--katas", kata, cwd=tmp_path)
    assert (out / "harness/live").exists() == (kata in RUNNERS)
    for command in ("unittest", checks_file(kata)), ("harness.replay", "--kata", kata):
        result = run(sys.executable, "-m", *command, cwd=out, PRACTICE_SOLUTION="1")
        assert result.returncode == 0, result.stdout
