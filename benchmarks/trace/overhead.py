"""What tracing costs, beside CUPTI alone and torch.profiler: overhead.py BUILD calls|training|scale [ROUNDS]"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def tracers(build: Path) -> dict[str, list[str]]:
    """What goes before a command, for each way of running it."""
    ferry = [str(build / "bin/ferry"), "trace", "--log", str(build / "overhead-trace.txt")]
    floor = ["env", f"CUDA_INJECTION64_PATH={build}/libexec/benchmarks/libcupti_alone.so"]
    return {"bare": [], "CUPTI alone": floor, "ferry": [*ferry, "--"], "ferry --light": [*ferry, "--light", "--"]}


def call_cost(build: Path, prefix: list[str], calls: int, rounds: int) -> dict[str, float]:
    command = [*prefix, str(build / "libexec/benchmarks/call_cost"), str(calls), str(rounds)]
    figures: dict[str, float] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return figures


def calls(build: Path, rounds: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-4:])
    ways = tracers(build)
    ways["CUPTI with the runtime's calls"] = [*ways["CUPTI alone"], "WITH_RUNTIME_CALLS=1"]
    runs = [{way: call_cost(build, prefix, 100_000, 1) for way, prefix in ways.items()} for _ in range(rounds)]
    for key in ("copy", "launch", "resident_MiB"):
        medians = {way: statistics.median(run[way][key] for run in runs) for way in ways}
        bare = medians.pop("bare")
        print(f"{key}: bare {bare:.2f}", *(f"{way} {value - bare:+.2f}" for way, value in medians.items()), sep=", ")


def scale(build: Path, _rounds: int) -> None:
    """Ten million calls: the agent's memory, the time of the summary, and whether all were counted."""
    ferry = [str(build / "bin/ferry"), "trace"]
    with tempfile.TemporaryDirectory() as folder:
        bare = call_cost(build, [], 100_000, 1)
        traced = call_cost(build, [*ferry, "--keep", folder, "--"], 100_000, 50)
        start = time.perf_counter()
        report = subprocess.run([*ferry, "--from", folder, "--format", "json"], capture_output=True, check=True)
        print(f"summary in {time.perf_counter() - start:.2f} s")
    print(f"agent and CUPTI: {traced['resident_MiB'] - bare['resident_MiB']} MiB")
    for record in json.loads(report.stderr)["records"][:3]:
        print(record["name"], record["metrics"])


class Trainer:
    """One training.py, which waits for requests."""

    def __init__(self, prefix: list[str], flags: str = "") -> None:
        script = [sys.executable, "-W", "ignore", str(Path(__file__).with_name("training.py"))]
        self.process = subprocess.Popen([*prefix, *script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.flags = flags

    def milliseconds(self, workload: str) -> float:
        assert self.process.stdout is not None
        print(workload, self.flags, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


def compare(trainers: dict[str, Trainer], workload: str, rounds: int) -> None:
    """The median, over the rounds, of each way's slowdown against the bare run of the same round."""
    runs = [{way: trainer.milliseconds(workload) for way, trainer in trainers.items()} for _ in range(rounds)]
    slowdowns = (f"{way} {statistics.median(run[way] / run['bare'] for run in runs) - 1:+.1%}" for way in trainers)
    print(f"{workload}: {statistics.median(run['bare'] for run in runs):.3f} ms", *slowdowns, sep=", ", flush=True)


def training(build: Path, rounds: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-4:])  # All take their turns on the same cores.
    trainers = {way: Trainer(prefix) for way, prefix in tracers(build).items()}
    trainers["torch.profiler"] = Trainer([], "profiler")
    trainers["bare again"] = Trainer([])  # How far two processes differ with no tracer in either.
    for workload in ("mlp", "resnet18-32"):
        compare(trainers, workload, 2 * rounds + 1)
    for workload in ("resnet18-256", "gpt2"):  # These vary far less.
        compare(trainers, workload, rounds)
    for trainer in trainers.values():
        trainer.process.communicate()


if __name__ == "__main__":
    part = {part.__name__: part for part in (calls, training, scale)}[sys.argv[2]]
    part(Path(sys.argv[1]).resolve(), int(sys.argv[3]) if len(sys.argv) > 3 else 5)
