"""Whose each file in a course site's download is, and which one is graded."""

import io
import zipfile

import pytest

from coach.course import Kata, Problem
from coach.grade import submissions
from coach.lms import downloads
from tests.support import KATAS, ROOT

COURSE = [Kata(ROOT, name) for name in KATAS]


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def read(path, *katas, roster=None):
    """For each learner: their hand-in, and the code found for each kata, or why there is none."""

    def code(submission):
        try:
            return submission.read().decode() if submission.candidates else None
        except Problem as problem:
            return str(problem)

    katas = [Kata(ROOT, name) for name in katas or ["control"]]
    with downloads.entries_of(path, katas[0]) as entries:
        everyone, _ = submissions.hand_ins(entries, katas, COURSE, roster or {})
        found = {one.owner.learner: [*map(code, one.submissions.values())] for one in everyone}
    assert len(found) == len(everyone)
    return found, {one.owner.learner: one for one in everyone}


@pytest.fixture(params=["zip", "zip of a folder", "folder"])
def download(request, tmp_path):
    def make(files, *katas, roster=None):
        inside = "class_2026_12_week1/" * (request.param == "zip of a folder")
        path = tmp_path / "download.zip"
        path.write_bytes(zipped({inside + name: data for name, data in files.items()}))
        if request.param == "folder":
            with zipfile.ZipFile(path) as archive:
                archive.extractall(path := tmp_path / "download")
        return read(path, *katas, roster=roster)

    return make


def test_canvas_loses_nobody(download):
    found, everyone = download(
        {
            "one_1001_50001_supervisor.py": "1",
            "one_1001_50002_test_supervisor.py": "",
            "two_LATE_1002_50003_supervisor-1.py": "2",
            "three_1003_50004_week1.zip": zipped({"w/supervisor.py": "3", "w/old.zip": "?"}),
            "four_1004_50005_supervisor.ipynb": "{}",
            "five_1005_50006_supervisor.py.txt": "5",
            "six_1006_text.html": "",
            "seven_LATE_1007_link.html": "",
            "eight_1008_50007_week1.zip": "no zip",
            "nine_1009_50008_routing.py": "9",
            "one_1010_50009_2_homework.py": "10",
        },
        roster={"1010": "One, Other"},
    )
    assert {name: code for name, (code,) in found.items() if code} == {
        "one_1001": "1",
        "two_1002": "2",
        "three_1003": "3",
        "one_1010": "10",
    }
    causes = set()
    for learner, file in {
        "three_1003": "three_1003_50004_week1.zip/w/old.zip",
        "four_1004": "four_1004_50005_supervisor.ipynb",
        "five_1005": "five_1005_50006_supervisor.py.txt",
        "six_1006": "six_1006_text.html",
        "seven_1007": "seven_LATE_1007_link.html",
        "eight_1008": "eight_1008_50007_week1.zip",
        "nine_1009": "nine_1009_50008_routing.py",
    }.items():
        ((cause, files),) = everyone[learner].not_graded.items()
        assert files == [file]
        assert cause in everyone[learner].notes[0] and file in everyone[learner].notes[0]
        causes.add(cause)
    assert len(causes) == 7
    assert "one_1010_50009_2_homework.py" in everyone["one_1010"].choices[0]
    assert {name for name, one in everyone.items() if one.owner.late} == {"two_1002", "seven_1007"}
    assert sorted(one.owner.id for one in everyone.values()) == list(map(str, range(1001, 1011)))


def test_canvas_with_anonymous_grading(download):
    names = ["anon_aB3xZ_50001_supervisor.py", "LATE_anon_Qr7tY_50002_supervisor.py"]
    names += ["anon_aB3xZ_50003_routing.py"]
    found, everyone = download(dict(zip(names, "abc", strict=True)), "control", "routing")
    assert found == {"anon_aB3xZ": ["a", "c"], "anon_Qr7tY": ["b", None]}
    assert [(one.owner.id, one.owner.late) for one in everyone.values()] == [
        ("", True),
        ("", False),
    ]


def test_moodle_has_one_row_for_each_learner(download):
    found, everyone = download(
        {
            "Learner One_201_assignsubmission_file/week1.zip": zipped({"supervisor.py": "1"}),
            "Learner One_201_assignsubmission_onlinetext/onlinetext.html": "",
            "Learner Two_202_assignsubmission_file_supervisor.py": "2",
            "Learner Two_202_assignsubmission_file_routing.py": "r",
            "Learner Two_203_assignsubmission_file_/supervisor.py": "3",
            ". Four_204_assignsubmission_file/supervisor.py": "4",
        }
    )
    assert found == {
        "Learner One_201": ["1"],
        "Learner Two_202": ["2"],
        "Learner Two_203": ["3"],
        ". Four_204": ["4"],
    }
    assert "onlinetext.html" in everyone["Learner One_201"].notes[0]


def test_a_moodle_download_of_one_learners_course_folder(download):
    names = ["supervisor.py", "solution.py", "fake_model.py", "harness/report.py"]
    names += ["katas/routing/routing.py", "katas/routing/solution.py", ".starters/supervisor.py"]
    files = {f"Learner One_201_assignsubmission_file/week1/{name}": name for name in names}
    found, everyone = download(files, "control", "routing")
    assert found == {"Learner One_201": ["supervisor.py", "katas/routing/routing.py"]}
    assert not everyone["Learner One_201"].may_be_wrong_file


def test_plain_layouts(download):
    found, everyone = download(
        {
            "a_supervisor.py": "a1",
            "a_routing.py": "a2",
            "b.zip": zipped({"supervisor.py": "b1", "katas/routing/routing.py": "b2"}),
            "c/supervisor.py": "c1",
            "c/again.zip": zipped({"supervisor.py": "c1"}),
            "c/my_routing.py": "c2",
            "d/supervisor.py": "d1",
            "d/supervisor_final.py": "better",
            "d/routing.py": "",
            "e.ipynb": "",
        },
        "control",
        "routing",
    )
    assert "routing.py" in found["d"].pop()  # Why an empty file is not graded.
    assert found == {
        **{name: [f"{name}1", f"{name}2"] for name in "abc"},
        "d": ["d1"],
        "e": [None, None],
    }
    assert everyone["d"].similar_files == {"control": "supervisor_final.py"}


def test_folders_with_numbers_in_their_names_are_not_merged(download):
    found, _ = download({"team_1_2_a/supervisor.py": "a", "team_1_3_b/supervisor.py": "b"})
    assert found == {"team_1_2_a": ["a"], "team_1_3_b": ["b"]}


@pytest.mark.parametrize(
    "names",
    [
        ("one_2026_12_supervisor.py", "two_2026_12_supervisor.py"),
        ("lab_1_1001_supervisor.py", "lab_1_1002_supervisor.py", "lab_2_1003_supervisor.py"),
        ("Lab_1_1001_one.py", "Lab_1_1002_two.py"),
        ("lab_2026_12_one.py", "lab_2026_12_two.py"),
        ("lab_supervisor_1001.py", "lab_supervisor_1002.py"),
        ("one_7_1_supervisor.py", "two_7_2_supervisor.py", "a_8_3_x.py", "b_9_4_x.py"),
        ("team_7_900_supervisor.py", "team_7_1004_504_supervisor.py"),
        ("One_7_assignsubmission_file/supervisor.py", "Two_7_assignsubmission_file/supervisor.py"),
        ("A/One_7_assignsubmission_file/x.py", "A/Two_8_assignsubmission_file/x.py", "B/x.py"),
        (
            "1-9 - Learner One - Dec 1, 2026 900 AM/supervisor.py",
            "2-9 - Learner One - Dec 1, 2026 901 AM/supervisor.py",
        ),
    ],
    ids=lambda names: names[0],
)
def test_two_people_never_become_one_row(download, names):
    found, _ = download({name: name for name in names})
    assert sorted(code for (code,) in found.values() if code) == sorted(names)


@pytest.mark.parametrize(
    ("name", "roster", "user"),
    [
        ("team_7_1004_504_supervisor.py", {}, "1004"),
        ("team_7_1004_504_supervisor.py", {"7": "One, Learner", "1004": "Two, Learner"}, "1004"),
        ("team_7_LATE_1004_504_week1.py", {}, "1004"),
        ("team_7_1004_504_week1.py", {"1004": "Two, Learner"}, "1004"),
        ("onelearner_7_1004_2_supervisor.py", {"7": "One, Learner", "1004": "Two, Learner"}, "7"),
        ("one_7_50_Lab_x_attempt_2026-12-01-10-00-00_supervisor.py", {}, "7"),
    ],
)
def test_a_canvas_name_with_two_readings(download, name, roster, user):
    _, everyone = download({name: "x", "other_1_2_supervisor.py": "y"}, roster=roster)
    assert {one.owner.id for one in everyone.values()} == {"1", user}


@pytest.mark.parametrize("roster", [{}, {"7": "One, Learner", "1004": "Two, Learner"}])
def test_a_name_that_nothing_settles_stops_the_grading(download, roster):
    with pytest.raises(Problem, match=r"\b7\b.* week1\.py.* 1004\b"):
        download({"team_7_1004_504_week1.py": "x"}, roster=roster)


@pytest.mark.parametrize(("lab", "word"), [("Lab_1", "attempt"), ("lab_1_2", "poging")])
def test_blackboard_has_a_row_each_from_the_latest_attempt(download, lab, word):
    files = {
        f"{lab}_20231234_{word}_2026-12-01-10-00-00_supervisor.py": "one",
        f"{lab}_20231234_{word}_2026-12-01-10-00-00.txt": "",
        f"{lab}_two_b_{word}_2026-12-02-09-00-00_week1.zip": zipped({"supervisor.py": "latest"}),
        f"{lab}_two_b_{word}_2026-12-01-23-00-00_supervisor.py": "first",
        f"{lab}_three_{word}_2026-12-01-10-00-00.txt": "",
        f"{lab}_four_{word}_2026-12-01-10-00-00_supervisor.py": "earlier",
        f"{lab}_four_{word}_2026-12-01-11-00-00_notes.pdf": "",
    }
    found, everyone = download(files)
    codes = {"20231234": "one", "two_b": "latest", "three": None, "four": "earlier"}
    assert found == {f"{lab}_{user}": [code] for user, code in codes.items()}
    assert [
        name for name, one in everyone.items() if one.review_reason or one.may_be_wrong_file
    ] == [f"{lab}_four"]


@pytest.mark.parametrize("joint", ["/", " - "])
@pytest.mark.parametrize(
    ("first", "latest"),
    [
        ("Dec 1, 2026 959 AM", "Dec 1, 2026 1000 AM"),
        ("Dec 1, 2026 1205 AM", "Dec 1, 2026 105 AM"),
        ("Dec 1, 2026 1205 PM", "Dec 1, 2026 105\u202fPM"),
        ("Sept 30, 2026 9_00 PM", "Oct 2, 2026 8_00 AM"),
        ("9 December, 2026 2300", "10 December, 2026 0800"),
    ],
)
def test_brightspace_has_one_row_from_the_latest_attempt(download, joint, first, latest):
    files = {
        f"11-22 - Learner One-Two - {time}{joint}supervisor.py": time for time in (latest, first)
    }
    assert download(files | {"index.html": ""})[0] == {"Learner One-Two_11-22": [latest]}


def test_attempts_whose_order_is_unknown_are_not_guessed_at(download):
    times = "1 mei 2026 1000", "2 mei 2026 1000"
    found, _ = download({f"11-22 - One - {time}/supervisor.py": time for time in times})
    assert all(f"{time}/supervisor.py" in found["One_11-22"][0] for time in times)


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_zip_that_does_not_say_how_its_names_are_encoded(tmp_path, encoding):
    name = "José.py".encode(encoding)
    content = zipped({"#" * len(name): "x"}).replace(b"#" * len(name), name)
    (path := tmp_path / "class.zip").write_bytes(content)
    assert read(path)[0] == {"José": ["x"]}


@pytest.mark.parametrize(("limit", "most"), [("MAX_ZIP_BYTES", 5000), ("MAX_ZIP_ENTRIES", 2)])
def test_a_learners_zip_over_a_limit_costs_only_their_row(tmp_path, monkeypatch, limit, most):
    large = zipped({"supervisor.py": "#" * 9999, "a": "", "b": ""})
    (path := tmp_path / "class.zip").write_bytes(zipped({"a.zip": large, "b.py": "b"}))
    monkeypatch.setattr(downloads, limit, most)
    found, everyone = read(path)
    assert found == {"a": [None], "b": ["b"]}
    assert "limit" in everyone["a"].notes[0]
    monkeypatch.setattr(downloads, limit, 1)
    with pytest.raises(Problem, match="limit"):
        read(path)
