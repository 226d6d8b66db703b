"""Runs NVIDIA's programs on one GPU, as their own files have built them.

projects.py perftest FOLDER       every program under a build of NVSHMEM's perftest, with 2 PEs
projects.py jacobi FERRY NVSHMEM  two builds of the Jacobi solver in multi-gpu-programming-models, in turn, under MPI
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

TURNS = 3
DEADLINE = "60"


def run(pes: int, *command: str) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "0", "NVSHMEM_REMOTE_TRANSPORT": "none"}
    environment["NVSHMEM_MACHINE_READABLE_OUTPUT"] = "1"  # One program's other table follows a pointer that it never set.
    words = ["timeout", DEADLINE, "oshrun", "-n", str(pes), *command]
    return subprocess.run(words, env=environment, capture_output=True, text=True, check=False)


def run_perftest(folder: Path) -> int:
    files = (path for side in ("device", "host") for path in sorted((folder / side).glob("*/*")))
    programs = [path for path in files if path.is_file() and os.access(path, os.X_OK)]
    passed = 0
    for program in programs:
        start = time.monotonic()
        result = run(2, "-x", "FERRY_SHMEM_TIMEOUT=10", str(program))
        print(f"{program.name:<40} status {result.returncode} after {time.monotonic() - start:.1f} s", flush=True)
        print(result.stderr[-500:] if result.returncode != 0 else "", end="")
        passed += result.returncode == 0
    print(f"{passed} of {len(programs)} pass")
    return 0 if programs and passed == len(programs) else 1


def solving_time(pes: int, program: str) -> float:
    """The solver prints its row only if the result is right."""
    result = run(pes, "--mpi", program, "-nx", "2048", "-ny", "2048", "-niter", "100", "-csv")
    rows = [line.split(",") for line in result.stdout.splitlines() if line.startswith("nvshmem,")]
    if not rows:
        sys.exit(f"{program} with {pes} PEs: status {result.returncode}\n{result.stderr[-1000:]}")
    return float(rows[0][-2])


def compare_jacobi(programs: list[str]) -> int:
    print("PEs  Ferry, s  NVSHMEM, s")
    for pes in (2, 4, 8):
        turns = [[solving_time(pes, program) for program in programs] for _ in range(TURNS)]
        ferry, peer = (statistics.median(times) for times in zip(*turns, strict=True))
        print(f"{pes:>3}  {ferry:>8.3f}  {peer:>10.3f}", flush=True)
    return 0


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["perftest", build]:
            sys.exit(run_perftest(Path(build)))
        case ["jacobi", *builds] if len(builds) == 2:
            sys.exit(compare_jacobi(builds))
    sys.exit(__doc__)
