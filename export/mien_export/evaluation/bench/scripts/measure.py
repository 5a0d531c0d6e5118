"""Runs a command, and prints its processor time and peak memory: `python measure.py COMMAND…`.

A child's peak memory starts at its parent's, so the parent must be as small as this.
"""

import json
import resource
import subprocess
import sys


def main() -> int:
    status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    peak_mb = usage.ru_maxrss * unit_bytes / 1e6
    print(json.dumps({"processor_s": usage.ru_utime + usage.ru_stime, "peak_mb": peak_mb}))
    return status


if __name__ == "__main__":
    sys.exit(main())
