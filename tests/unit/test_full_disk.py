"""A write that fails part of the way leaves no cut-off file, and loses no work."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from coach import screen
from coach.course import Kata
from coach.files import put
from coach.handout import contents, updating
from coach.handout.record import Record
from coach.learn.commands import reset

resource = pytest.importorskip("resource", reason="Windows can't limit the size of a file")

SHORT, LONG = b"# My work.\n", b"# A long file.\n" * 1000
SOLUTION = b"# TODO 1\n# BEGIN SOLUTION\npass\n# END SOLUTION\n"


@pytest.fixture
def full_disk(capsys):
    """The system itself refuses the write. capsys keeps what is printed out of any file."""

    @contextmanager
    def with_room_for(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        with pytest.raises(OSError) as raised:
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
            try:
                yield raised
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return with_room_for


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("room", [0, 5, len(LONG) - 1])
def test_a_reset_that_cannot_save_the_backup_changes_nothing(tmp_path, full_disk, room):
    put(tmp_path / "solution.py", SOLUTION)
    put(tmp_path / "supervisor.py", LONG)
    before = files_in(tmp_path)
    with full_disk(room) as raised:
        reset(Kata(tmp_path, "control"), confirmed=True)
    assert files_in(tmp_path) == before
    assert raised.value.filename == os.fspath(tmp_path / ".backups/supervisor.1.py")
    reset(Kata(tmp_path, "control"), confirmed=True)
    assert files_in(tmp_path / ".backups") == {"supervisor.1.py": LONG}


def test_a_reset_that_cannot_write_the_starter_keeps_the_learners_file(tmp_path, full_disk):
    put(tmp_path / "solution.py", LONG + SOLUTION)
    put(tmp_path / "supervisor.py", SHORT)
    before = files_in(tmp_path)
    with full_disk(100):
        reset(Kata(tmp_path, "control"), confirmed=True)
    assert files_in(tmp_path) == before | {".backups/supervisor.1.py": SHORT}


def test_an_earlier_csv_or_zip_gets_no_cut_off_backup(tmp_path, full_disk):
    put(tmp_path / "marks.csv", LONG)
    with full_disk(100):
        screen.keep_earlier(tmp_path / "marks.csv")
    assert files_in(tmp_path) == {"marks.csv": LONG}


@pytest.mark.parametrize(("edited", "new"), [(LONG, SHORT), (SHORT, LONG)], ids=["backup", "file"])
def test_an_update_loses_no_edit_and_can_be_run_again(tmp_path, full_disk, edited, new):
    put(tmp_path / "README.md", edited)
    files = {Path("README.md"): new}
    with full_disk(100):
        updating.apply(files, Record(), tmp_path)
    assert set(files_in(tmp_path).values()) == {edited}
    updating.apply(files, Record(), tmp_path)
    assert (tmp_path / "README.md").read_bytes() == new
    assert set(files_in(tmp_path / ".backups").values()) == {edited}


def test_a_new_hand_out_is_written_whole_or_not_at_all(tmp_path, full_disk):
    files = {Path("a/short"): SHORT, Path("b/long"): LONG}
    with full_disk(100):
        contents.write(files, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []
