"""Runs a command and writes what it used to a JSON file. Usage: FILE COMMAND...

Linux starts a child's peak memory at its parent's, so the parent has to be this small.
"""

import json
import os
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    started = time.monotonic()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    used = {
        "seconds": time.monotonic() - started,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_bytes": usage.ru_maxrss * 1024,
    }
    Path(report).write_text(json.dumps(used))
    sys.exit(os.waitstatus_to_exitcode(status))
