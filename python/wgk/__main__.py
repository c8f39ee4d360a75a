"""The `wgk` command, which is a program inside this package."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from wgk import _chat


def main() -> None:
    if sys.argv[1:2] == ["chat"]:
        sys.exit(_chat.main(sys.argv[2:]))
    program = Path(__file__).with_name("wgk")
    if sys.platform == "win32":
        sys.exit(subprocess.call([program.with_suffix(".exe"), *sys.argv[1:]]))
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["wgk", *sys.argv[1:]])


if __name__ == "__main__":
    main()
