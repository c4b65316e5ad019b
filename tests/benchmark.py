"""Speed, as ratios measured in one run, on Linux:  python -m tests.benchmark [PART ...]"""

import asyncio
import json
import re
import shutil
import sys
import time
import venv
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from coach.answers import starter
from katas.endpoint.arc import message
from tests import servers
from tests.attempts.listed import WRONG
from tests.support import KATAS, ROOT, Course, checks_file, edited, run, solution, start

EMPTY = "import unittest\nclass Empty(unittest.TestCase):\n    def test(self): pass\n"
# The coach's own peak memory, without its children's, which each end with their submission.
MEASURED_COACH = (
    "import coach.cli, pathlib; coach.cli.main();"
    "print(pathlib.Path('/proc/self/status').read_text())"
)


def command(*words, cwd, says, **env):
    """A job to time. It must say `says`, so that a crash is not taken for speed."""

    def job():
        output = run(*words, cwd=cwd, PYTHONDONTWRITEBYTECODE="", **env).stdout
        assert says in output, output
        return output

    return job


def seconds(*jobs, rounds):
    """Each job's median time. They take turns, so that a busy moment slows them alike."""
    times = [[] for _ in jobs]
    for _ in range(rounds):
        for job, taken in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            taken.append(time.perf_counter() - started)
    return [median(taken) for taken in times]


def show(what, value, base, unit="s"):
    print(f"{value / base:6.2f}x  {what}  ({value:.5g} / {base:.5g} {unit})", flush=True)


def first_run(course, scratch):
    venv.create(scratch / "bare", symlinks=True)
    (empty := scratch / "empty").mkdir()
    (empty / "test_empty.py").write_text(EMPTY)
    unittest = partial(command, scratch / "bare/bin/python", "-m", "unittest")
    pytest = partial(command, sys.executable, "-m", "pytest", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    base, *others = seconds(
        unittest(cwd=empty, says="OK"),
        unittest(cwd=course.path, says="failures=5"),
        unittest(cwd=course.path, says="OK", PRACTICE_SOLUTION="1"),
        pytest(cwd=empty, says="1 passed"),
        rounds=21,
    )
    for what, taken in zip(("the starter", "the solution", "empty pytest"), others, strict=True):
        show(f"{what} / one empty unittest", taken, base)


def katas(course, scratch):
    """A green run of each kata under pytest, as if only pytest and Hypothesis were installed."""
    (empty := scratch / "empty").mkdir()
    (empty / "test_empty.py").write_text(EMPTY)
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PRACTICE_SOLUTION": "1"}
    words = sys.executable, "-m", "pytest", "-x", "-p", "_hypothesis_pytestplugin"
    pytest = partial(command, *words, says="[100%]", **env)
    jobs = [pytest(checks_file(kata), cwd=course.path) for kata in KATAS]
    sdk = command(sys.executable, "-c", "import agents; print('done')", cwd=empty, says="done")
    base, importing, *taken = seconds(pytest(cwd=empty), sdk, *jobs, rounds=9)
    for kata, value in zip(KATAS, taken, strict=True):
        if kata == "agents_sdk":
            show(f"{kata} / importing the SDK", value, importing)
        else:
            show(f"{kata} / pytest on one empty test", value, base)


def red_runs(course, scratch):
    """Each kata's slowest wrong edit of its solution, against a green run. It takes minutes."""
    global_trace = (
        edited(solution(), "    trace: list[tuple[str, str]] = []\n", "") + "trace = []\n"
    )
    for kata in KATAS:
        words = sys.executable, "-m", "unittest", checks_file(kata)

        def job(code, says, words=words, kata=kata):
            return lambda: course.write(code, kata) or command(*words, cwd=course.path, says=says)()

        wrong = {one.id: one.values[2] for one in WRONG if one.id.startswith(f"{kata}: ")}
        wrong |= {"control: the trace is a global list": global_trace} if kata == "control" else {}
        once = seconds(*(job(code, "FAILED") for code in wrong.values()), rounds=1)
        _, slowest = max(zip(once, wrong, strict=True))
        jobs = job(wrong[slowest], "FAILED"), job(solution(kata), "OK")
        show(f"{slowest} / a green run", *seconds(*jobs, rounds=3))


def scenarios(course, scratch):
    def job(count):
        (folder := scratch / str(count)).mkdir()
        for number in range(count):
            shutil.copy(ROOT / "scenarios/refused_email.toml", folder / f"{number}.toml")
        env = {"PRACTICE_SOLUTION": "1", "PRACTICE_SCENARIOS": str(folder)}
        words = sys.executable, "-m", "unittest", "-k", "test_scenario"
        return command(*words, cwd=course.path, says=f"Ran {count} tests", **env)

    show("500 scenarios / 50", *seconds(job(500), job(50), rounds=7))


def evaluation(course, scratch):
    header, rows = (ROOT / "katas/evaluation/messages.csv").read_text("utf-8").split("\n", 1)

    def job(copies):
        (file := scratch / f"{copies}.csv").write_text(f"{header}\n{rows * copies}", "utf-8")
        words = sys.executable, "-m", "katas.evaluation", file
        return command(*words, cwd=course.path, says="87.5%", PRACTICE_SOLUTION="1")

    show("600,000 messages / 60,000", *seconds(job(5000), job(500), rounds=3))


def watch(course, scratch):
    def verdict():
        while "Watching" not in (line := watcher.stdout.readline()):
            assert line, "the coach ended"

    def save():
        course.write(starter(solution()))
        verdict()

    other = Course(scratch / "other")
    check = command(sys.executable, "-m", "unittest", cwd=other.path, says="failures=5")
    env = {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}
    with start(sys.executable, "-m", "coach", "watch", cwd=course.path, **env) as watcher:
        try:
            verdict()
            show("save to verdict / the starter's own check", *seconds(save, check, rounds=21))
        finally:
            watcher.terminate()


def grading(course, scratch):
    nearly = edited(solution(), "approve(step) is True", "approve(step) is not False")
    kinds = [solution(), solution(), nearly, starter(solution())]
    peaks = {}

    def class_of(size):
        (folder := scratch / str(size)).mkdir()
        for number in range(size):
            # No two are identical, or they would be checked once.
            code = f"{kinds[number % len(kinds)]}# {number}\n"
            (folder / f"learner{number}.py").write_text(code, "utf-8")
        words = sys.executable, "-c", MEASURED_COACH, "grade", folder, "--jobs=2"
        grade = command(*words, cwd=course.path, says=f"{size // 2} passed", PYTHONPATH=str(ROOT))
        return lambda: peaks.update({size: int(re.search(r"VmHWM:\s*(\d+)", grade())[1])})

    def one_by_one():
        for number in range(100):
            course.write(kinds[number % len(kinds)])
            command(sys.executable, "-m", "unittest", cwd=course.path, says="Ran")()

    by_hand, hundred, thousand = seconds(one_by_one, class_of(100), class_of(1000), rounds=1)
    show("grading 100 / checking them one after another", hundred, by_hand)
    show("grading 1,000 / 100", thousand, hundred)
    show("the coach's peak memory, 1,000 / 100", peaks[1000], peaks[100], "kB")


def server(course, scratch):
    envelope = {"arc": "1.0", "id": "1", "method": "chat.start", "requestAgent": "benchmark"}
    envelope |= {"targetAgent": "finance-agent", "params": {"initialMessage": message("user", "7")}}
    body = json.dumps(envelope)
    head = f"POST /arc HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n"
    request = f"{head}Content-Type: application/arc+json\r\n\r\n{body}".encode()
    connections, each = 10, 300

    async def connection(port):
        # Plain streams: an HTTP client would be slower than either server.
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for _ in range(each):
            writer.write(request)
            length = re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            assert b"far: 7" in await reader.readexactly(int(length[1]))
        writer.close()

    async def load(port):
        await asyncio.wait_for(asyncio.gather(*(connection(port) for _ in range(connections))), 60)

    with (
        servers.echo("desk", servers.free_port()) as ours,
        servers.echo("sdk", servers.free_port()) as theirs,
    ):
        jobs = [lambda port=one.port: asyncio.run(load(port)) for one in (ours, theirs)]
        rates = [connections * each / taken for taken in seconds(*jobs, rounds=5)]
    show("the desk's server / arc.Server", *rates, "requests a second")


def long_message(course, scratch):
    """A message holds up the server's other requests for at most as long as it takes itself."""

    def job(characters):
        text = ("My invoice INV-123 and more " * 40_000)[:characters]
        request = {"arc": "1.0", "id": "1", "method": "chat.start", "requestAgent": "benchmark"}
        request |= {"targetAgent": "supervisor"}
        body = json.dumps(request | {"params": {"initialMessage": message("user", text)}}).encode()

        def post():
            with urlopen(f"{desk.url}/arc", body) as response:
                assert b"14 March" in response.read()

        return post

    with servers.desk() as desk:
        taken = seconds(job(999_000), job(10_000), rounds=21)
    show("the desk's answer to 999,000 characters / 10,000", *taken)


if __name__ == "__main__":
    everything = [first_run, katas, red_runs, scenarios, evaluation, watch, grading]
    everything += [server, long_message]
    parts = {f.__name__: f for f in everything}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as scratch:
            parts[name](Course(Path(scratch, "course")), Path(scratch))
