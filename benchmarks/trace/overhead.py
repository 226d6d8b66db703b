"""What tracing costs, beside CUPTI alone and torch.profiler: overhead.py BUILD calls|training|scale [ROUNDS]"""

import json
import operator
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

CALLS_IN_A_ROW = 20_000


def tracers(build: Path) -> dict[str, list[str]]:
    """What goes before a command, for each way of running it."""
    ferry = [str(build / "bin/ferry"), "trace", "--log", str(build / "overhead-trace.txt")]
    floor = ["env", f"CUDA_INJECTION64_PATH={build}/libexec/benchmarks/libcupti_alone.so"]
    return {"bare": [], "CUPTI alone": floor, "ferry": [*ferry, "--"], "ferry --light": [*ferry, "--light", "--"]}


class Timer:
    """A program that answers each request with a figure. Several stay alive and take short turns, so that what
    else the host does meets them all alike."""

    def __init__(self, command: list[str], flags: str = "") -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.flags = flags

    def ask(self, request: str) -> float:
        assert self.process.stdout is not None
        print(request, self.flags, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())

    def end(self) -> None:
        self.process.communicate()


def call_timer(build: Path, prefix: list[str]) -> Timer:
    return Timer([*prefix, str(build / "libexec/benchmarks/call_cost"), str(CALLS_IN_A_ROW)])


def take_turns(timers: dict[str, Timer], request: str, rounds: int) -> list[dict[str, float]]:
    """The figures of each round, after one that warms up."""
    return [{way: timer.ask(request) for way, timer in timers.items()} for _ in range(rounds + 1)][1:]


def report(request: str, runs: list[dict[str, float]], added: Callable[[float, float], float]) -> None:
    """What each way added to the bare run of the same round: the median, and the quartiles."""
    print(f"{request}: bare {statistics.median(run['bare'] for run in runs):.2f}")
    for way in list(runs[0])[1:]:
        low, median, high = statistics.quantiles(added(run[way], run["bare"]) for run in runs)
        print(f"  {way} {median:+.2f} ({low:+.2f} to {high:+.2f})", flush=True)


def calls(build: Path, rounds: int) -> None:
    """The microseconds added to a call, in ten turns for each of `rounds` sets of processes."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-4:])
    ways = tracers(build)
    ways["CUPTI with the runtime's calls"] = [*ways["CUPTI alone"], "WITH_RUNTIME_CALLS=1"]
    runs: dict[str, list[dict[str, float]]] = {"copy": [], "launch": []}
    for _ in range(rounds):
        timers = {way: call_timer(build, prefix) for way, prefix in ways.items()}
        for call, figures in runs.items():
            figures += take_turns(timers, call, 10)
        for timer in timers.values():
            timer.end()
    for call, figures in runs.items():
        report(call, figures, operator.sub)


def scale(build: Path, _rounds: int) -> None:
    """Ten million calls: the agent's memory, the time of the summary, and whether all were counted."""

    def mebibytes_after(timer: Timer, rows: int) -> float:
        for call in ["copy", "launch"] * rows:
            timer.ask(call)
        size = timer.ask("memory")
        timer.end()
        return size

    ferry = [str(build / "bin/ferry"), "trace"]
    with tempfile.TemporaryDirectory() as folder:
        bare = mebibytes_after(call_timer(build, []), 5)
        traced = mebibytes_after(call_timer(build, [*ferry, "--keep", folder, "--"]), 5_000_000 // CALLS_IN_A_ROW)
        start = time.perf_counter()
        summary = subprocess.run([*ferry, "--from", folder, "--format", "json"], capture_output=True, check=True)
        print(f"summary in {time.perf_counter() - start:.2f} s")
    print(f"agent and CUPTI: {traced - bare:.0f} MiB")
    for record in json.loads(summary.stderr)["records"][:3]:
        print(record["name"], record["metrics"])


def training(build: Path, rounds: int) -> None:
    """The percentage added to the milliseconds of a training step."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-4:])  # All take their turns on the same cores.
    script = [sys.executable, "-W", "ignore", str(Path(__file__).with_name("training.py"))]
    timers = {way: Timer([*prefix, *script]) for way, prefix in tracers(build).items()}
    timers["torch.profiler"] = Timer(script, "profiler")
    timers["bare again"] = Timer(script)  # How far two processes differ with no tracer in either.
    # The models that the GPU bounds vary far less.
    for model, turns in {"mlp": 3, "resnet18-32": 3, "resnet18-256": 1, "gpt2": 1}.items():
        runs = take_turns(timers, model, max(turns * rounds, 2))  # Quartiles need two.
        report(model, runs, lambda traced, bare: 100 * (traced / bare - 1))
    for timer in timers.values():
        timer.end()


if __name__ == "__main__":
    part = {part.__name__: part for part in (calls, training, scale)}[sys.argv[2]]
    part(Path(sys.argv[1]).resolve(), int(sys.argv[3]) if len(sys.argv) > 3 else 5)
