"""`coach autograder`: the zip, run in Gradescope's folder layout."""

import json
import re
import sys
import zipfile

import pytest

from tests.graded import RIGHT, lay_out
from tests.support import coach, edited, run

UNSEEN = 'task = "SECRET"\nsteps = [{ call = "pager", text = "Hello" }, { answer = "Done" }]'
ASK = "        step = model.next_step(history)\n"
OWN_SPECIALISTS = (
    'def page(text):\n    return "ok"\n\nSPECIALISTS = {"pager": page}\nACTIONS = {"undo": page}\n'
)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs the scripts with bash")
def test_the_zip_grades_with_the_instructors_own_course(tmp_path):
    assert coach("init", "course", "--katas", "control", cwd=tmp_path).returncode == 0
    course, top = tmp_path / "course", tmp_path / "autograder"
    for scenario in course.glob("scenarios/*.toml"):
        scenario.unlink()
    lay_out(
        course,
        {"specialists.py": OWN_SPECIALISTS, "mine/hard.toml": UNSEEN, "marks.csv": "private"},
    )
    lay_out(course, {"requirements.txt": "my-package"})
    options = "--kata", "control=10", "--scenarios", "mine"
    result = coach("autograder", "../autograder.zip", *options, cwd=course)
    assert result.returncode == 0, result.stdout

    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        archive.extractall(top / "source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert not [name for name in archive.namelist() if "marks.csv" in name]
    assert (top / "source/course/specialists.py").read_text() == OWN_SPECIALISTS
    required = (top / "source/requirements.txt").read_text()
    assert ("hypothesis" in required, "my-package" in required) == (True, True)
    assert "openai-agents" not in required
    assert run("bash", "-n", top / "source/setup.sh", cwd=top).returncode == 0

    # In place of setup.sh, which installs packages: this Python, and a folder that is not /.
    script = (top / "source/run_autograder").read_text()
    script = script.replace("/autograder/venv/bin/python", sys.executable)
    trapped = edited(RIGHT, ASK, f"        max_turns = 0 if 'CRET' in task else max_turns\n{ASK}")
    lay_out(top, {"submission/supervisor.py": trapped})
    result = run("bash", "-c", script.replace("/autograder/", f"{top}/"), cwd=top)
    written = (top / "results/results.json").read_text()
    assert json.loads(written)["score"] == 5, result.stdout
    assert not re.search("SECRET|hard", written)
    assert "hard.toml" in result.stdout  # Gradescope shows this to the instructor alone.

    at_home = coach("grade", top / "submission", *options, cwd=course).stdout
    assert re.search("Version: .*", result.stdout)[0] in at_home


def test_a_name_that_is_no_zips_is_refused(tmp_path):
    result = coach("autograder", "control", cwd=tmp_path)
    assert (result.returncode, ".zip" in result.stdout, list(tmp_path.iterdir())) == (2, True, [])
