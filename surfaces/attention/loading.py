"""From the name of a model to its tracer. The heavy libraries are imported here, and only when it is called."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import WakelineError

if TYPE_CHECKING:
    from ...kernels.attention.tracer import Tracer

_MODEL_FILES = ["config.json", "generation_config.json", "model*.safetensors*", "*token*", "vocab.*", "merges.txt"]
_MODEL_FILES += ["chat_template.*"]


def require_extra() -> None:
    if missing := [name for name in ("torch", "transformers") if not find_spec(name)]:
        raise WakelineError(f"`attention` needs {' and '.join(missing)}: `pip install 'wakeline[attention]'`")


def load(name: str) -> "Tracer":
    try:
        folder = _folder_of(name)
        from ...kernels.attention.tracer import Tracer

        return Tracer(folder)
    except Exception as error:
        # The hub, transformers, tokenizers and safetensors share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise WakelineError(
            f"cannot load the model {name!r}: {cause}; --model takes a hub repository or a ./folder, holding a causal"
            " language model with safetensors weights"
        ) from error


def _folder_of(name: str) -> Path:
    folder = Path(name).expanduser()
    if folder.is_dir() or name.startswith((".", "/", "~")):
        if not (folder / "config.json").is_file():
            raise FileNotFoundError("it is no folder with a config.json")
        return folder
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()
    return Path(snapshot_download(name, allow_patterns=_MODEL_FILES))
