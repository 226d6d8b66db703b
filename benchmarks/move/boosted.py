"""Programs with and without 'ferry boost', in turn, and loaders of a file beside the mover; see README.md."""

import argparse
import contextlib
import importlib.util
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]
# Each workload of workloads.py, and the module that it needs.
FRAMEWORKS = {
    "model_cuda": "transformers",
    "from_pretrained": "transformers",
    "model_cpu": "transformers",
    "torch_small": "torch",
    "cupy": "cupy",
    "jax": "jax",
    "jax_unstaged": "jax",
    "numba": "numba",
}
PARTS = ["start", "large-program", "small-program", *FRAMEWORKS, "file"]
SERVE_ALL = "upload_from=1 download_from=1 boost_after=0 rest=0"


def run(command: Command) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300, check=False)
    if done.returncode != 0:
        raise ChildProcessError(f"status {done.returncode}: {done.stderr[-1000:]}")


class Workload:
    """A process that sets itself up at once, and runs when it is told to."""

    def __init__(self, command: Command, stack: contextlib.ExitStack) -> None:
        self.errors = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        pipe = subprocess.PIPE
        self.process = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self.errors, text=True))

    def said(self) -> str:
        self.process.wait()
        self.errors.seek(0)
        return self.errors.read()

    def answer(self) -> str:
        assert self.process.stdout is not None
        if line := self.process.stdout.readline():
            return line
        raise ChildProcessError(self.said()[-1000:])

    def seconds(self) -> float:
        print(file=self.process.stdin, flush=True)
        return float(self.answer())

    def dismiss(self) -> None:
        assert self.process.stdin is not None
        self.process.stdin.close()


def compare(work: str, commands: Mapping[str, Command], turns: int) -> None:
    """All processes start together and end together, and run one at a time. The first command is Ferry's."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    with contextlib.ExitStack() as stack:
        workloads = [(name, Workload(command, stack)) for _ in range(turns) for name, command in commands.items()]
        for _, workload in workloads:
            workload.answer()
        for name, workload in workloads:
            times[name].append(workload.seconds())
        for _, workload in workloads:
            workload.dismiss()
        digests = {workload.answer() for _, workload in workloads}
        said = "\n    ".join(line for _, each in workloads for line in each.said().splitlines() if line.startswith("ferry: "))
    medians = {name: statistics.median(values) for name, values in times.items()}
    own = next(iter(medians.values()))
    figures = "  ".join(f"{name} {seconds:.4f} s ({seconds / own:.3f}x)" for name, seconds in medians.items())
    print(f"{work:<16} {figures}  {'same data' if len(digests) == 1 else 'DIFFERENT DATA'}\n    {said}", flush=True)


def compare_start(boost: Command) -> None:
    def milliseconds(command: Command) -> float:
        start = time.perf_counter()
        run(command)
        return 1e3 * (time.perf_counter() - start)

    for program in (["true"], [sys.executable, "-c", "import ctypes, json"]):
        more = statistics.median(milliseconds([*boost, *program]) - milliseconds(program) for _ in range(41))
        print(f"start of {Path(program[0]).name}: {more:.1f} ms more", flush=True)


def compare_suite(boost: Command, arguments: Sequence[str]) -> None:
    """Every copy of pageable memory is served, however small, and each test must end as it does without boost."""
    pytest: Command = [sys.executable, "-m", "pytest", "-q", "-rA", "--tb=no", "-p", "no:cacheprovider", *arguments]
    outcomes = []
    commands: list[Command] = [pytest, [*boost, *pytest]]
    for command in commands:
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "FERRY_MOVE": SERVE_ALL}, check=False)
        outcomes.append(set(re.findall(r"^(?:PASSED|FAILED|ERROR) \S+", done.stdout, re.MULTILINE)))
        print(*done.stdout.splitlines()[-1:], *done.stderr.splitlines()[-1:], sep="\n")
    if not any(outcome.startswith("PASSED") for outcome in outcomes[0]) or outcomes[0] != outcomes[1]:
        sys.exit("\n".join(["no test passed, or these differ:", *sorted(outcomes[0] ^ outcomes[1])]))


def compare_part(part: str, build: Path, folder: Path, turns: int) -> None:
    def workload(name: str) -> Command:
        return [sys.executable, Path(__file__).with_name("workloads.py"), name, folder, build / "lib/python"]

    boost: Command = [build / "bin/ferry", "boost", "--"]
    if part in FRAMEWORKS and not importlib.util.find_spec(FRAMEWORKS[part]):
        raise ChildProcessError(f"{FRAMEWORKS[part]} is not installed")
    if part in {"from_pretrained", "file"} and not any(folder.iterdir()):
        run(workload("save"))
    if part == "start":
        compare_start(boost)
    elif part == "file":
        peers = {name: workload(name) for name in ("safetensors", "fastsafetensors") if importlib.util.find_spec(name)}
        compare(part, {"Ferry": workload("ferry_file"), **peers}, turns)
    else:
        command = workload(part) if part in FRAMEWORKS else [build / "libexec/benchmarks/move_speed", part]
        compare(part, {"boosted": [*boost, *command], "plain": command}, turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--suite", nargs=argparse.REMAINDER, help="pytest's arguments for a framework's own tests")
    options = parser.parse_args()
    build = options.build.resolve()
    if options.suite:
        compare_suite([build / "bin/ferry", "boost", "--"], options.suite)
        return
    with tempfile.TemporaryDirectory() as folder:
        for part in options.only:
            try:
                compare_part(part, build, Path(folder), options.turns)
            except (ChildProcessError, subprocess.TimeoutExpired) as error:
                print(f"{part:<16} NOT MEASURED: {error}", flush=True)


if __name__ == "__main__":
    main()
