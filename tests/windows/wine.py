"""Sets up Windows CPython under Wine, once, and starts Wine for the length of a `with`."""

import os
import platform
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support import ROOT, environment

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

VERSION = "3.12"
# pip reads a package's conditions as if for Linux, so it would leave out the last three.
MORE_PACKAGES = ["debugpy", "colorama", "pywin32", "tzdata"]

# Not in the project: Wine's folder has a link to /, which an editor's search would follow.
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = USER_CACHE.resolve() / "supervisor-kata-windows"
PYTHON = CACHE / "python/python.exe"
SETTINGS = {
    "WINEPREFIX": str(CACHE / "wine"),
    "WINEDEBUG": "-all",
    # No window after a crash, no offer to download .NET or a browser, and no desktop menus.
    "WINEDLLOVERRIDES": "winedbg.exe,mscoree,mshtml,winemenubuilder.exe=d",
    "LC_ALL": "C.UTF-8",  # Wine then has English Windows's code page, cp1252.
    "DISPLAY": "",
}

# Packages that are written in Rust need this library, and Wine 8 lacks it.
RANDOM_LIBRARY = """\
LIBRARY bcryptprimitives.dll
EXPORTS
ProcessPrng = advapi32.SystemFunction036
"""
# debugpy calls this function, which crashes under Wine 8.
SITE_CUSTOMIZE = "import os\n\nos.getppid = lambda: 0\n"


def why_not_here():
    """The reason that this machine can't run the tests, or None."""
    if sys.platform != "linux" or platform.machine() != "x86_64":
        return "It needs Linux on x86-64."
    if not shutil.which("wine"):
        return "It needs Wine. On Debian or Ubuntu: apt-get install wine wine64 binutils"
    return None


def call(*command, **env):
    words = [str(word) for word in command]
    subprocess.run(words, env=os.environ | SETTINGS | env, stdin=subprocess.DEVNULL, check=True)


def requirements():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needed = [*project["dependencies"], *project["optional-dependencies"]["agents"]]
    return [*needed, *MORE_PACKAGES]


def install_python():
    conda = shutil.which("micromamba") or shutil.which("conda")
    if not conda:
        sys.exit("`make windows` needs micromamba or conda, to install Python for Windows.")
    folder, downloads = PYTHON.parent, CACHE / "downloads"
    options = "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"
    env = {"CONDA_SUBDIR": "win-64", "CONDA_PKGS_DIRS": downloads, "MAMBA_ROOT_PREFIX": downloads}
    call(conda, "create", *options, "--prefix", folder, f"python={VERSION}", **env)
    shutil.rmtree(downloads)
    shutil.rmtree(folder / "lib", ignore_errors=True)  # Wine would confuse it with `Lib`.
    (folder / "DLLs/_wmi.pyd").unlink()  # It crashes under Wine, and Python does without it.


def install_packages():
    folder = PYTHON.parent / "Lib/site-packages"
    pip = sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"
    wheels = "--platform", "win_amd64", "--python-version", VERSION, "--only-binary", ":all:"
    call(*pip, *wheels, "--no-compile", "--target", folder, *requirements())
    (folder / "sitecustomize.py").write_text(SITE_CUSTOMIZE, "utf-8")


def create_windows():
    call("wine", "wineboot", "--init")
    call("wine", "winecfg", "-v", "win10")
    call("wineserver", "--wait")
    definition = CACHE / "bcryptprimitives.def"
    definition.write_text(RANDOM_LIBRARY, "utf-8")
    library = CACHE / "wine/drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        call("ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, definition)


def prepare():
    """Set up the cache, unless it was completed for the same Python and packages."""
    record, wanted = CACHE / "installed.txt", "\n".join([VERSION, *requirements()])
    if record.exists() and record.read_text("utf-8") == wanted:
        return
    print(f"Setting up Python {VERSION} for Windows in {CACHE}", flush=True)
    record.unlink(missing_ok=True)
    for folder in "python", "wine":
        shutil.rmtree(CACHE / folder, ignore_errors=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    install_python()
    install_packages()
    create_windows()
    record.write_text(wanted, "utf-8")


def command(*arguments):
    return ["wine", str(PYTHON), *map(str, arguments)]


def learners_environment(**more):
    """With no PYTHONIOENCODING, so that redirected output has Windows's own encoding."""
    return environment(**SETTINGS, PYTHONIOENCODING="", PYTHONUTF8="0", **more)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@contextmanager
def running():
    """Wine's services take seconds to start, and end with its last program. So one waits here."""
    waits = command("-c", "print(flush=True); input()")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(waits, env=learners_environment(), **pipes) as process:
        if not process.stdout.readline():
            sys.exit(f"Python did not start under Wine. To set it up again, delete {CACHE}")
        yield
