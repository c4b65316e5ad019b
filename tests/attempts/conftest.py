from contextlib import closing

import pytest

from tests.attempts.warm import WarmCourse


@pytest.fixture(scope="session")
def warm_course(tmp_path_factory):
    with closing(WarmCourse(tmp_path_factory.mktemp("warm") / "course")) as course:
        yield course
