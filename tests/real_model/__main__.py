"""Serves the small real model while a command runs, and stops it afterwards.

    python -m tests.real_model                  serve until Ctrl-C
    python -m tests.real_model COMMAND ...      serve while COMMAND runs, and exit as it does

COMMAND finds the base URL in REAL_MODEL_URL, and the model's name in REAL_MODEL_NAME.
"""

import os
import signal
import subprocess
import sys

from tests.real_model.server import MODEL, DownloadFailed, prepare, serving


def main(command):
    if command[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    try:
        prepare()
    except DownloadFailed as what:
        line = "!" * 80
        print(f"{line}\nSKIPPED: NO REAL MODEL WAS RUN. Could not download {what}.\n{line}")
        return 0
    with serving() as url:
        print(f"Serving: --base-url {url} --model {MODEL}", flush=True)
        if not command:
            signal.pause()
        env = os.environ | {"REAL_MODEL_URL": url, "REAL_MODEL_NAME": MODEL}
        env.pop("MODEL_API_KEY", None)
        return subprocess.run(command, env=env).returncode


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped.
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
