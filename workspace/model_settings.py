"""Which language model a store uses, and where: the table `[model]`, under the environment."""

import os
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from ..errors import WakelineError
from .settings import store_table

VARIABLES = {"name": "WAKELINE_MODEL", "endpoint": "WAKELINE_MODEL_ENDPOINT", "key": "WAKELINE_MODEL_KEY"}
NAME_CHARACTERS_MAX = 1000


class ModelSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str = ""
    endpoint: str = ""
    """An OpenAI-compatible server. Without one, the model runs under vLLM on this machine's GPUs."""
    key: str = ""
    requests_in_flight: Annotated[int, Meta(ge=1, le=1024)] = 32
    """For each replica."""
    gpus: tuple[Annotated[int, Meta(ge=0)], ...] = ()
    gpus_per_replica: Annotated[int, Meta(ge=1)] = 1
    vllm: Annotated[str, Meta(min_length=1)] = "vllm"
    vllm_arguments: tuple[str, ...] = ()
    start_seconds: Annotated[int, Meta(ge=1)] = 1800

    @classmethod
    def of(cls, store_root: Path) -> Self:
        given = {field: os.environ[variable] for field, variable in VARIABLES.items() if os.environ.get(variable)}
        return msgspec.structs.replace(store_table(store_root, "model", cls), **given).cleaned()

    def cleaned(self) -> Self:
        name, endpoint, key = self.name.strip(), _endpoint(self.endpoint.strip()), self.key.strip()
        if name.startswith("-") or not name.isprintable() or len(name) > NAME_CHARACTERS_MAX:
            raise WakelineError(f"{name[:60]!r} is not the name of a model")
        if not (key.isascii() and key.isprintable()):
            raise WakelineError("the model's key holds a character that an HTTP header cannot")
        if len(set(self.gpus)) < len(self.gpus):
            raise WakelineError("`gpus` in [model] names a GPU twice")
        if not endpoint and name.startswith((".", "~")):
            name = os.path.abspath(os.path.expanduser(name))
        return msgspec.structs.replace(self, name=name, endpoint=endpoint, key=key)

    @property
    def is_set(self) -> bool:
        return bool(self.name or self.endpoint)

    @property
    def pool(self) -> str:
        """The same for all who mean the same model in the same place. It keeps the address out of the log."""
        return sha256(f"{self.endpoint} {self.name}".encode()).hexdigest()[:16]

    def __repr__(self) -> str:
        # Ray quotes arguments in its errors, and the key must not be among them.
        return f"ModelSettings(name={self.name!r}, endpoint={self.endpoint!r})"


def _endpoint(text: str) -> str:
    """The address that `/chat/completions` follows. No message quotes it, since it may hold a password."""
    if not text:
        return ""
    try:
        parts = urlsplit(text)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        parts, valid = urlsplit(""), False
    if not valid or not text.isprintable() or " " in text:
        raise WakelineError("the model's endpoint must be an HTTP address, such as http://localhost:11434/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise WakelineError(f"the model's endpoint takes no password and no query; put a key in {VARIABLES['key']}")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc.lower()}{path or '/v1'}"
