"""Runs a benchmark as the release has it, and then as this checkout does, on the same machine.

python -m benchmarks.beside_release benchmarks.workshop_visitors --moves 100
"""

import os
import subprocess
import sys

from benchmarks.checkouts import RELEASE, ROOT, checked_out


def main() -> None:
    for name, source in ((RELEASE, RELEASE), ("Now", ROOT)):
        print(f"{name}:", flush=True)
        with checked_out(source) as checkout:
            env = os.environ | {"PYTHONPATH": str(checkout.source)}
            subprocess.check_call(
                [sys.executable, "-m", *sys.argv[1:]], cwd=checkout.source, env=env
            )


if __name__ == "__main__":
    main()
