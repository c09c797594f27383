"""Which GPUs get a replica, and which model fits their free memory. Sizes are estimates; vLLM has the last word."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..errors import WakelineError
from .gpus import VISIBLE_VARIABLE, Gpu, all_gpus, visible_gpus
from .model_settings import ModelSettings

GB = 10**9
GIB = 1 << 30
CONTEXT_TOKENS = 16_384
"""A model fits if one conversation of this length does."""
WORKING_BYTES = 3 * GIB // 2
"""On each GPU, for activations and compiled graphs."""
DRIVER_BYTES = 3 * GIB // 4
"""On each GPU. vLLM's process has taken this by the time that it looks at what is free."""
SHARE_MAX = 0.9


class Size(NamedTuple):
    weight_bytes: float
    cache_bytes_per_token: int
    quantised: bool = False


def _cache(layers: int, heads: int, head_width: int = 128) -> int:
    """A key and a value of two bytes a number, for each layer and each key-value head."""
    return 2 * 2 * layers * heads * head_width


# Instruction-tuned for code, under Apache 2.0, and open without an account. The first that fits is recommended.
CATALOGUE = {
    "Qwen/Qwen3-Coder-30B-A3B-Instruct": Size(61.1 * GB, _cache(48, 4)),
    "Qwen/Qwen3-Coder-30B-A3B-Instruct-FP8": Size(31.2 * GB, _cache(48, 4), quantised=True),
    "Qwen/Qwen2.5-Coder-32B-Instruct-AWQ": Size(19.3 * GB, _cache(64, 8), quantised=True),
    "Qwen/Qwen2.5-Coder-14B-Instruct": Size(29.5 * GB, _cache(48, 8)),
    "Qwen/Qwen2.5-Coder-14B-Instruct-AWQ": Size(10.0 * GB, _cache(48, 8), quantised=True),
    "Qwen/Qwen2.5-Coder-7B-Instruct": Size(15.2 * GB, _cache(28, 4)),
    "Qwen/Qwen2.5-Coder-7B-Instruct-AWQ": Size(5.6 * GB, _cache(28, 4), quantised=True),
    "Qwen/Qwen2.5-Coder-1.5B-Instruct": Size(3.1 * GB, _cache(28, 2)),
}


class Placement(msgspec.Struct, frozen=True):
    """The GPUs that Ray is to share out among replicas. With none, there is one replica, for an endpoint."""

    gpus: list[int] = []
    per_replica: int = 1
    variable: str = VISIBLE_VARIABLE["cuda"]

    @property
    def replicas(self) -> int:
        return len(self.gpus) // self.per_replica


class _Config(msgspec.Struct):
    num_hidden_layers: int
    num_attention_heads: int
    hidden_size: int
    num_key_value_heads: int | None = None
    head_dim: int | None = None


def usable_share(gpu: Gpu) -> float:
    """The part of the whole GPU that vLLM is told to take."""
    return max(0.01, min(SHARE_MAX, math.floor(100 * (gpu.free_bytes - DRIVER_BYTES) / gpu.total_bytes) / 100))


def needed_bytes(size: Size, per_replica: int) -> float:
    """On each GPU of a replica."""
    return (size.weight_bytes + size.cache_bytes_per_token * CONTEXT_TOKENS) / per_replica + WORKING_BYTES


def with_room(size: Size | None, gpus: Sequence[Gpu], per_replica: int) -> list[Gpu]:
    """For a model of unknown size, the GPUs that are at least half free."""
    if size is None:
        return [gpu for gpu in gpus if 2 * gpu.free_bytes >= gpu.total_bytes]
    return [gpu for gpu in gpus if usable_share(gpu) * gpu.total_bytes >= needed_bytes(size, per_replica)]


def recommended(gpus: Sequence[Gpu], per_replica: int = 1) -> str | None:
    for name, size in CATALOGUE.items():
        # Which quantised formats run under ROCm depends on the card.
        able = [gpu for gpu in gpus if gpu.platform == "cuda" or not size.quantised]
        if len(with_room(size, able, per_replica)) >= per_replica:
            return name
    return None


def size_of(model: str) -> Size | None:
    """Known for the catalogue, and for a folder. Nothing is asked of a hub."""
    with suppress(OSError, msgspec.DecodeError, ZeroDivisionError):
        config = msgspec.json.decode(Path(model, "config.json").read_bytes(), type=_Config)
        heads = config.num_key_value_heads or config.num_attention_heads
        width = config.head_dim or config.hidden_size // config.num_attention_heads
        if weight_bytes := sum(file.stat().st_size for file in Path(model).glob("model*.safetensors")):
            return Size(weight_bytes, _cache(config.num_hidden_layers, heads, width))
    return next((size for name, size in CATALOGUE.items() if name.lower() == model.lower()), None)


def allowed_gpus(settings: ModelSettings) -> list[Gpu]:
    """The settings come before the environment. Where no GPU can be measured, declared ones are taken on trust."""
    if not settings.gpus:
        return visible_gpus()
    found = {gpu.index: gpu for gpu in all_gpus()}
    if found and (missing := set(settings.gpus) - found.keys()):
        raise WakelineError(f"`gpus` in [model]: there is no GPU {min(missing)}; the GPUs are {list(found)}")
    return [found[index] for index in settings.gpus if found]


def place(settings: ModelSettings, gpus: Sequence[Gpu]) -> Placement:
    """GPUs that the settings declare are all used, measured or not. Otherwise, those with room for the model."""
    size, per_replica = size_of(settings.name), settings.gpus_per_replica
    if settings.name.startswith("/") and not Path(settings.name).exists():
        raise WakelineError(f"the model's folder {settings.name} does not exist")
    if not gpus and not settings.gpus:
        raise WakelineError(
            f"there is no GPU for {settings.name}; name a server for it with `wakeline model --endpoint URL`"
        )
    if (count := len(settings.gpus or gpus)) < per_replica:
        raise WakelineError(f"`gpus_per_replica` is {per_replica}, but the number of GPUs is {count}")
    roomy = with_room(size, gpus, per_replica)
    if (size and len(roomy) < len(gpus)) if settings.gpus else len(roomy) < per_replica:
        raise WakelineError(_no_room(settings, size, gpus))
    chosen = list(settings.gpus) or [gpu.index for gpu in roomy]
    whole_groups = chosen[: len(chosen) - len(chosen) % per_replica]
    return Placement(whole_groups, per_replica, VISIBLE_VARIABLE[gpus[0].platform if gpus else "cuda"])


def _no_room(settings: ModelSettings, size: Size | None, gpus: Sequence[Gpu]) -> str:
    usable = ", ".join(f"{usable_share(gpu) * gpu.total_bytes / GIB:.1f} GiB on GPU {gpu.index}" for gpu in gpus)
    if size is None:
        return f"the GPUs are in use, which leaves {usable}; to try {settings.name} there, set `gpus` in [model]"
    needed, other = needed_bytes(size, settings.gpus_per_replica), recommended(gpus, settings.gpus_per_replica)
    advice = f"{other} fits" if other and other != settings.name else "free some, or name a server with `--endpoint`"
    return f"{settings.name} needs about {needed / GIB:.1f} GiB a GPU, and can have {usable}; {advice}"
