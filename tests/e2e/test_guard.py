"""The guard and the virtual clock: runaways get a verdict, and slow right code gets none."""

import asyncio
import gc
import re
import sys
import threading
import time
import traceback
import warnings
from textwrap import dedent

import pytest

from harness import guard
from harness.guard import frames, watchdog
from harness.players import clock
from tests.support import ROOT, edited, run, solution

HEAD = "import asyncio, concurrent.futures, itertools, re, threading, time\n"
linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and timers")


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Runs `main()` of a learner's file under short limits. Gives its result, or the verdict."""
    monkeypatch.setattr(watchdog, "CPU_SECONDS", 0.4)
    monkeypatch.setattr(watchdog, "WAIT_SECONDS", 1.0)
    monkeypatch.setattr(watchdog, "REPEAT_SECONDS", 0.1)
    monkeypatch.syspath_prepend(tmp_path)
    path = tmp_path / "learner.py"
    guard.watched.add(str(path))

    def play(source, *arguments):
        path.write_text(HEAD + dedent(source), "utf-8")
        lines, names = path.read_text("utf-8").splitlines(), {}
        try:
            with guard.guarded():
                exec(compile(path.read_text("utf-8"), path, "exec"), names)
                result = names["main"](*arguments)
                return clock.run(result) if asyncio.iscoroutine(result) else result
        except guard.Stopped as stop:
            stack = traceback.walk_tb(stop.__traceback__)
            own = [line for frame, line in stack if frame.f_code.co_filename == str(path)]
            return f"{stop} AT {lines[own[-1] - 1].strip() if own else None}"

    yield play
    guard.watched.discard(str(path))
    frames.runaways.clear()


def child(tmp_path, source, setup=""):
    """The same in a process of its own, five times over, as five checks would."""
    (tmp_path / "learner.py").write_text(HEAD + dedent(source), "utf-8")
    script = f"""
import sys
from harness import guard
from harness.guard import process, watchdog
from harness.players import clock
watchdog.CPU_SECONDS, watchdog.WAIT_SECONDS, watchdog.GIVE_UP_SECONDS = 0.4, 0.5, 0.5
{setup}
sys.path.append({str(tmp_path)!r})
guard.watched.add({str(tmp_path / "learner.py")!r})
import learner
for _ in range(5):
    try:
        with guard.guarded():
            if work := learner.main():
                clock.run(work)
        print("passed")
    except guard.Stopped as stop:
        print(stop)
    except MemoryError:
        print(watchdog.GROWING)
if sys.platform == "linux":
    print(open("/proc/self/status").read().split("VmHWM:")[-1].split()[0])
"""
    return run(sys.executable, "-c", script, cwd=ROOT)


SPIN = "def spin():\n    while True: pass\n"
RUNAWAYS = {
    "a loop": ("def main():\n while True: pass", "endless loop. AT while True: pass"),
    "a sleep": ("def main():\n time.sleep(999)", "never ends. AT time.sleep(999)"),
    "a bare except": (
        "def main():\n while True:\n  try: time.sleep(999)\n  except: pass",
        "mostly waiting",
    ),
    "endless tasks": (
        "async def wrap(inner): await inner\n"
        "async def main():\n while True: asyncio.create_task(wrap(asyncio.sleep(1)))",
        "more than 10,000 tasks",
    ),
    "tasks that start tasks": (
        "async def main():\n await asyncio.wait([asyncio.create_task(main()) for _ in 'ab'])",
        "more than 10,000 tasks",
    ),
    "many spinning tasks, their errors hidden": (
        "async def spin():\n while True: pass\nasync def main():\n"
        " await asyncio.gather(*(spin() for _ in range(99)), return_exceptions=True)",
        "endless loop. AT while True: pass",
    ),
    "tasks that take turns to block": (
        "async def nap():\n while True: time.sleep(0.05); await asyncio.sleep(0)\n"
        "async def main():\n await asyncio.gather(nap(), nap())",
        "blocks the event loop",
    ),
    "a deadlock": (
        "async def main():\n await asyncio.Event().wait()",
        "never happens. AT await asyncio.Event().wait()",
    ),
    "endless polling": (
        "async def main():\n while True: await asyncio.sleep(0.01)",
        "endless loop. AT while True: await asyncio.sleep(0.01)",
    ),
    "endless yielding": ("async def main():\n while True: await asyncio.sleep(0)", "endless loop"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("source", "said"), RUNAWAYS.values(), ids=RUNAWAYS)
def test_a_runaway_gets_a_verdict_and_no_warning(play, monkeypatch, source, said):
    if "more than" in said:
        monkeypatch.setattr(watchdog, "CPU_SECONDS", 5)
        monkeypatch.setattr(watchdog, "WAIT_SECONDS", 5)
    if "sleep(" not in source.replace("asyncio.sleep(", ""):
        # So that a loop which gets almost none of a busy CPU is not taken to be asleep.
        monkeypatch.setattr(watchdog, "EXCUSED_SECONDS", 10_000)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", RuntimeWarning)
        assert said in play(source)
        gc.collect()
    assert [str(warning.message) for warning in warned] == []
    assert not guard.printed


@pytest.mark.slow
@pytest.mark.parametrize("source", ["import {}\ndef main(): ...", "def main():\n import {}"])
def test_a_slow_import_is_no_runaway(play, tmp_path, source):
    name = f"heavy_{len(source)}"
    work = "end = time.process_time() + 0.6\nwhile time.process_time() < end: pass\n"
    (tmp_path / f"{name}.py").write_text(f"import time\n{work}time.sleep(1.2)")
    assert play(source.format(name)) is None


def test_an_endless_import_is_stopped(play, tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog, "IMPORT_SECONDS", 0.3)
    (tmp_path / "endless.py").write_text("while True: pass")
    assert play("import endless") == f"{watchdog.IMPORTING} AT import endless"


@pytest.mark.slow
def test_progress_and_pauses_are_no_runaway(play):
    source = """
        def main(guard):
            guard.begin(turns := [])
            for turn in range(5):
                time.sleep(0.25)
                turns.append(turn)
            with guard.paused():
                time.sleep(1.2)
            return "done"
    """
    assert play(source, guard) == "done"


def test_code_that_gets_little_of_a_busy_cpu_is_not_taken_to_be_asleep():
    stall = watchdog.Stall()
    stall.waited, stall.cpu = 15, 1.2
    assert stall.judge() == ""
    stall.cpu = 0.1
    assert stall.judge() == watchdog.WAITING


@pytest.mark.slow
def test_patience_is_short_only_at_the_line_that_hung(play):
    source = "def main(here, there):\n time.sleep(here)\n time.sleep(there)"
    assert "AT time.sleep(here)" in play(source, 999, 0)
    assert play(source, 0, 0.5) is None
    assert "AT time.sleep(here)" in play(source, 0.9, 0)


UNSTOPPABLE = {
    "a spinning thread": (
        f"{SPIN}def main():\n t = threading.Thread(target=spin); t.start()\n t.join()",
        "t.join()",
    ),
    "a spinning pool": (
        f"{SPIN}def main():\n with concurrent.futures.ThreadPoolExecutor() as p: p.submit(spin)",
        "p.submit(spin)",
    ),
    "spinning in to_thread": (
        f"{SPIN}async def main():\n await asyncio.to_thread(spin)",
        "await asyncio.to_thread(spin)",
    ),
    "sleeping in to_thread": (
        "async def main():\n await asyncio.to_thread(time.sleep, 99)",
        "await asyncio.to_thread(time.sleep, 99)",
    ),
    "a task that catches everything twice": (
        "async def left():\n while True:\n  try:\n   try: await asyncio.sleep(1)\n"
        "   except: pass\n  except: pass\n"
        "async def main():\n asyncio.create_task(left())\n await asyncio.sleep(0)",
        "await asyncio.sleep(1)",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("source", "line"), UNSTOPPABLE.values(), ids=UNSTOPPABLE)
def test_code_that_cannot_be_stopped_ends_the_process_and_is_named(tmp_path, source, line):
    result = child(tmp_path, source)
    assert result.returncode == 124, result.stdout
    assert f"{line}\n" in result.stdout


def test_short_sleeps_in_async_code_are_stopped_as_blocking(play, monkeypatch):
    monkeypatch.setattr(watchdog, "SLOW_SECONDS", 0.2)
    source = """
        async def main(guard):
            for _ in range(999):
                guard.begin()
                time.sleep(0.1)
    """
    assert play(source, guard) == f"{watchdog.BLOCKING} AT time.sleep(0.1)"


def test_only_the_signals_handler_reads_frames():
    """Reading another thread's frames can crash the interpreter."""
    sources = {path.name: path.read_text("utf-8") for path in ROOT.glob("harness/guard/*.py")}
    everything = "".join(path.read_text("utf-8") for path in ROOT.glob("harness/**/*.py"))
    assert not re.search(r"_current_frames|pythonapi|gc\.(get_objects|freeze)", everything)
    assert [name for name in sources if re.search("ctypes|sys.platform", sources[name])] == [
        "process.py"
    ]


def test_the_guard_puts_everything_back():
    before = threading.Thread.start, sys.stdout, sys.gettrace()
    with guard.guarded(), guard.guarded():
        print("kept")
    assert (threading.Thread.start, sys.stdout, sys.gettrace()) == before
    assert "kept" in guard.printed


THREADS_LEFT = {
    "waiting": "def main(): threading.Thread(target=threading.Event().wait).start()",
    "printing": "def talk():\n while True: print(end=''); time.sleep(0)\n"
    "def main(): threading.Thread(target=talk, daemon=False).start()",
    "in a pool": "def main(): concurrent.futures.ThreadPoolExecutor().submit(time.sleep, 999)",
}


@pytest.mark.parametrize("source", THREADS_LEFT.values(), ids=THREADS_LEFT)
def test_the_process_exits_with_a_thread_left(tmp_path, source):
    result = child(tmp_path, source)
    assert result.returncode == 0
    assert result.stdout.split()[:5] == ["passed"] * 5


GROWING = {
    "a list": "def main():\n x = [1]\n while True: x += x",
    "a string": "def main():\n x = 'abc'\n while True: x += x",
    "in small steps": "def main():\n x = []\n while True: x.append('a' * 999 + str(len(x)))",
    "at once": "def main():\n x = [0] * 10**10",
}


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_a_person_at_a_breakpoint_is_left_alone(course, runner):
    course.write(edited(solution(), ASK, f"breakpoint()\n        {ASK}"))
    pause = "!import time, harness.guard.watchdog as w; w.WAIT_SECONDS = 0.1; time.sleep(0.6)\n"
    result = course.python("-m", runner, "-k", "immediate", stdin=f"{pause}p task\ncontinue\n")
    assert "'Look into case 123'" in result.stdout
    assert result.returncode == 0, result.stdout


THREE_GB = "import resource; resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2)"


@pytest.mark.slow
@linux
@pytest.mark.parametrize("source", GROWING.values(), ids=GROWING)
def test_growing_is_stopped(tmp_path, source):
    setup = f"{THREE_GB}; watchdog.CPU_SECONDS = watchdog.REPEAT_SECONDS = 5"
    *verdicts, peak = child(tmp_path, source, setup).stdout.splitlines()
    assert verdicts == [watchdog.GROWING] * 5
    assert int(peak) < 1_000_000


@linux
def test_a_wait_that_no_signal_ends_gets_the_last_resort(tmp_path):
    """With the signal blocked, Linux waits as Windows does."""
    deaf = "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [process.SIGNAL])"
    result = child(tmp_path, "def main():\n threading.Event().wait()", deaf)
    assert result.returncode == 124
    assert 'learner.py", line 3 in main' in result.stdout


@pytest.mark.slow
@linux
def test_code_that_holds_the_gil_is_stopped_or_killed(tmp_path):
    result = child(tmp_path, "def main(): re.match('(a+)+$', 'a' * 99 + 'b')")
    assert result.stdout.splitlines()[:5] == [watchdog.RUNNING] * 5
    source = "def main(): sum(itertools.repeat(0))"
    result = child(tmp_path, source, "process.KILL_SECONDS = 0.6")
    assert result.returncode < 0
    assert 'learner.py", line 2 in main' in result.stdout


def test_the_clock_stands_still_while_a_thread_works():
    async def main():
        loop = asyncio.get_running_loop()
        await asyncio.wait_for(asyncio.to_thread(time.sleep, 0.05), 0.001)
        assert await loop.run_in_executor(None, str.upper, "a") == "A"
        reply = loop.create_future()
        threading.Timer(0.05, loop.call_soon_threadsafe, [reply.set_result, "b"]).start()
        assert await asyncio.wait_for(reply, 0.001) == "b"
        inner = await asyncio.to_thread(
            lambda: asyncio.run_coroutine_threadsafe(asyncio.sleep(0, "c"), loop).result()
        )
        await asyncio.sleep(3600)
        return inner, clock.now()

    assert clock.run(main()) == ("c", 3600)


def test_long_polling_and_long_sleeps_are_no_runaway(play, monkeypatch):
    monkeypatch.setattr(watchdog, "CPU_SECONDS", 2)
    source = """
        async def main():
            task = asyncio.create_task(asyncio.sleep(600))
            while not task.done():
                await asyncio.sleep(0.01)
            await asyncio.sleep(10**8)
            return round(asyncio.get_running_loop().time())
    """
    assert play(source) == 10**8 + 600


@pytest.mark.parametrize(
    "body",
    [
        "while True:\n  try: await asyncio.sleep(1)\n  except BaseException: pass",
        "try: await asyncio.sleep(1)\n finally: await asyncio.Event().wait()",
        "try: await asyncio.sleep(1)\n finally: await asyncio.create_task(left())",
        "try: await asyncio.sleep(1)\n finally:\n  while True: pass",
    ],
)
@pytest.mark.filterwarnings("error")
def test_clean_up_ends_quietly(play, body):
    main = "async def main():\n asyncio.create_task(left())\n return await asyncio.sleep(0, 'done')"
    assert play(f"async def left():\n {body}\n{main}") == "done"
    gc.collect()
    assert not guard.printed


ASK = "step = model.next_step(history)"


@pytest.mark.slow
def test_endless_recursion_gets_a_verdict_with_any_limit(course):
    endless = "import sys; sys.setrecursionlimit(10**6); (again := lambda: again())()"
    course.write(edited(solution(), ASK, f"{endless}; {ASK}"))
    result = course.unittest("-k", "immediate")
    assert result.returncode == 1 and "again()" in result.stdout, result.stdout[-2000:]


@pytest.mark.slow
def test_threads_that_each_run_leaves_behind_get_a_verdict(course):
    leaves_one = """
import threading, time
_in_parallel = in_parallel

async def in_parallel(*arguments, **options):
    threading.Thread(target=time.sleep, args=[999], name="sleeper").start()
    return await _in_parallel(*arguments, **options)
"""
    course.write(solution("teamwork") + leaves_one, "teamwork")
    result = course.unittest(kata="teamwork")
    assert result.returncode == 1 and re.search('TODO .*"sleeper"', result.stdout), result.stdout


@pytest.mark.slow
def test_a_model_call_of_four_seconds_is_waited_for(course):
    course.write(edited(solution(), ASK, f"import time; time.sleep(4); {ASK}"))
    assert course.python("-m", "unittest", "-k", "immediate").returncode == 0


@pytest.mark.slow
def test_a_sleep_in_a_sweep_is_explained_once(tmp_path):
    source = """
        from harness import guard
        cases = iter(range(300))
        def main():
            for _ in cases:
                guard.begin()
                time.sleep(0.01)
    """
    output = child(tmp_path, source, "watchdog.SLOW_SECONDS = 0.5").stdout
    assert output.count("learner.py, line 8: time.sleep(0.01)") == 1
    assert output.count("passed") == 5


@pytest.mark.slow
@linux
def test_pytest_shows_the_last_resort(course):
    deaf = "import signal; signal.signal(signal.SIGVTALRM, signal.SIG_IGN)\n        while True: 0"
    course.write(edited(solution(), ASK, deaf))
    result = course.python("-m", "pytest")
    assert result.returncode == 124
    assert "in run_supervisor" in result.stdout
