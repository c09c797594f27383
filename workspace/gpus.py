"""This machine's GPUs and their free memory: NVIDIA's from its driver's library, AMD's from the kernel."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

Platform = Literal["cuda", "rocm"]

VISIBLE_VARIABLE: dict[Platform, str] = {"cuda": "CUDA_VISIBLE_DEVICES", "rocm": "HIP_VISIBLE_DEVICES"}
SYSFS_CLASSES = Path("/sys/class")


class Gpu(msgspec.Struct, frozen=True):
    index: int
    name: str
    platform: Platform
    total_bytes: int
    free_bytes: int
    uuid: str = ""


def all_gpus() -> list[Gpu]:
    return nvidia_gpus() or amd_gpus()


def visible_gpus() -> list[Gpu]:
    gpus = all_gpus()
    listed = os.environ.get(VISIBLE_VARIABLE[gpus[0].platform]) if gpus else None
    return gpus if listed is None else listed_gpus(gpus, listed)


def listed_gpus(gpus: list[Gpu], listed: str) -> list[Gpu]:
    """As CUDA reads such a list: numbers or the starts of UUIDs, up to the first that names no GPU."""
    chosen: list[Gpu] = []
    for word in map(str.strip, listed.split(",")):
        named = [gpu for gpu in gpus if word == str(gpu.index) or (word[:4] == "GPU-" and gpu.uuid.startswith(word))]
        if len(named) != 1 or named[0] in chosen:
            break
        chosen += named
    return chosen


def nvidia_gpus() -> list[Gpu]:
    import pynvml

    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return []
    try:
        gpus = []
        for index in range(pynvml.nvmlDeviceGetCount()):
            # One that has failed, or that a container may not read, hides no other.
            with suppress(pynvml.NVMLError):
                device = pynvml.nvmlDeviceGetHandleByIndex(index)
                name, uuid = str(pynvml.nvmlDeviceGetName(device)), str(pynvml.nvmlDeviceGetUUID(device))
                memory = pynvml.nvmlDeviceGetMemoryInfo(device)
                gpus.append(Gpu(index, name, "cuda", int(memory.total), int(memory.free), uuid))
        return gpus
    finally:
        pynvml.nvmlShutdown()


def amd_gpus(classes: Path = SYSFS_CLASSES) -> list[Gpu]:
    """In the order of the compute driver's nodes, which is how ROCm numbers them. A CPU's node has no SIMD units."""
    gpus: list[Gpu] = []
    for node in sorted(classes.glob("kfd/kfd/topology/nodes/*"), key=lambda node: int(node.name)):
        with suppress(OSError, KeyError, ValueError):
            properties = dict(line.split() for line in (node / "properties").read_text().splitlines())
            if int(properties["simd_count"]):
                device = classes / f"drm/renderD{properties['drm_render_minor']}/device"
                total, used = (int((device / f"mem_info_vram_{part}").read_text()) for part in ("total", "used"))
                gpus.append(Gpu(len(gpus), f"AMD {(node / 'name').read_text().strip()}", "rocm", total, total - used))
    return gpus
