"""What boosted.py times: workloads.py NAME FOLDER [FOLDER_OF_FERRYS_PACKAGE]

Each says when it is ready and waits for a line. It then runs and prints its seconds. When its input ends, it prints a digest of
what it moved. Imports and CUDA's start are not timed, and the mover's start is.
"""

import importlib
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

# A workload prepares, and returns the part to time. That returns a function for the arrays on the host, to be digested.
Arrays = Callable[[], Iterable[Any]]
Timed = Callable[[], Arrays]
ARRAY_BYTES = 64 << 20
ARRAYS = 24
# The tensors of fastsafetensors lie in its loader's buffers.
KEPT: list[object] = []


def start_torch() -> Any:
    torch = importlib.import_module("torch")
    torch.ones(4).cuda().sum().item()
    return torch


def digestible(tensors: Iterable[Any]) -> Iterable[Any]:
    torch = importlib.import_module("torch")
    return (to_pageable(tensor.detach()).view(torch.uint8).numpy() for tensor in tensors)


def make_model(device: str) -> Any:
    """A Llama of 4.5 GB, with random weights."""
    torch, transformers = start_torch(), importlib.import_module("transformers")
    shape = {"hidden_size": 2560, "intermediate_size": 6912, "num_hidden_layers": 26, "num_attention_heads": 20}
    torch.manual_seed(1)
    with torch.device("cuda"):
        model = transformers.AutoModelForCausalLM.from_config(transformers.LlamaConfig(**shape), dtype=torch.bfloat16)
    for weight in model.parameters() if device == "cpu" else ():
        weight.data = to_pageable(weight.data)
    torch.cuda.empty_cache()
    return model


def to_pageable(tensor: Any) -> Any:
    """By way of pinned memory, so that boost serves only the copies that are timed."""
    torch = importlib.import_module("torch")
    pinned = torch.empty_like(tensor, device="cpu", pin_memory=True).copy_(tensor)
    return torch.empty_like(tensor, device="cpu").copy_(pinned)


def finished(tensors: Iterable[Any]) -> Arrays:
    importlib.import_module("torch").cuda.synchronize()
    return lambda: digestible(tensors)


def save(folder: Path) -> Timed:
    make_model("cuda").save_pretrained(folder, max_shard_size="20GB")
    return lambda: list


def model_cuda(_: Path) -> Timed:
    model = make_model("cpu")
    return lambda: finished(model.cuda().parameters())


def model_cpu(_: Path) -> Timed:
    model = make_model("cuda")
    return lambda: finished(model.cpu().parameters())


def from_pretrained(folder: Path) -> Timed:
    start_torch()
    llama = importlib.import_module("transformers").LlamaForCausalLM
    llama.from_pretrained(folder)  # For its lazy imports. It stays on the host.
    return lambda: finished(llama.from_pretrained(folder, device_map="cuda").parameters())


def torch_small(_: Path) -> Timed:
    values = start_torch().arange(1024.0)

    def run() -> Arrays:
        return finished([sum((values.cuda() + step).cpu() for step in range(20_000))])

    return run


def round_trips(up: Callable[[Any], Any], down: Callable[[Any], Any]) -> Timed:
    numpy = importlib.import_module("numpy")
    arrays = [numpy.arange(index, index + ARRAY_BYTES // 4, dtype=numpy.int32) for index in range(ARRAYS)]
    down(up(arrays[0][:4]))

    def run() -> Arrays:
        back = [down(up(array)) for array in arrays]
        return lambda: back

    return run


def cupy(_: Path) -> Timed:
    module = importlib.import_module("cupy")
    return round_trips(module.asarray, module.asnumpy)


def jax(_: Path) -> Timed:
    module = importlib.import_module("jax")
    return round_trips(module.device_put, module.device_get)


def jax_unstaged(folder: Path) -> Timed:
    """JAX then leaves pageable memory to the driver."""
    options = {"should_stage_host_to_device_transfers": False}
    importlib.import_module("jax").config.update("jax_pjrt_client_create_options", options)
    return jax(folder)


def numba(_: Path) -> Timed:
    return round_trips(importlib.import_module("numba.cuda").to_device, lambda array: array.copy_to_host())


def by_name(tensors: dict[str, Any]) -> Arrays:
    return finished(tensors[name] for name in sorted(tensors))


def safetensors(folder: Path) -> Timed:
    start_torch()
    load = importlib.import_module("safetensors.torch").load_file
    return lambda: by_name(load(folder / "model.safetensors", device="cuda"))


def fastsafetensors(folder: Path) -> Timed:
    start_torch()
    module = importlib.import_module("fastsafetensors")

    def run() -> Arrays:
        loader = module.SafeTensorsFileLoader(None, "cuda:0", nogds=not Path("/proc/driver/nvidia-fs").exists())
        loader.add_filenames({0: [str(folder / "model.safetensors")]})
        buffers = loader.copy_files_to_device()
        tensors = {name: buffers.get_tensor(name) for name in loader.get_keys()}
        KEPT.append((loader, buffers))
        return by_name(tensors)

    return run


def ferry_file(folder: Path) -> Timed:
    """The same file by the example for `ferry.move`, each tensor into its own allocation."""
    start_torch()
    sys.path += [sys.argv[3], str(Path(__file__).parents[2] / "examples/python")]
    load = importlib.import_module("load_safetensors").load_file
    return lambda: by_name(load(folder / "model.safetensors"))


def main() -> None:
    run = globals()[sys.argv[1]](Path(sys.argv[2]))
    print("ready", flush=True)
    sys.stdin.readline()
    start = time.perf_counter()
    arrays = run()
    print(time.perf_counter() - start, flush=True)
    sys.stdin.readline()
    digest = 0
    for array in arrays():
        digest = zlib.crc32(array, digest)
    print(digest, flush=True)


if __name__ == "__main__":
    main()
