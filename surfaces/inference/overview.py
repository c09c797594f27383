"""`wakeline model`: set the model, and say what is set, what fits, whether it answers and what it has used."""

import os
import time

import msgspec

from ...actors.hosts.replicas import replicas_on_ray
from ...errors import WakelineError
from ...projections.inference import Queue, ReplicaState
from ...workspace.model_fit import GIB, allowed_gpus, recommended
from ...workspace.model_settings import VARIABLES, ModelSettings
from ...workspace.settings import STORE_SETTINGS_FILE, store_table
from ...workspace.store import Store, write_atomically
from ...workspace.text import as_utf8
from ..answer import Answer, Row, Section
from ..hosting import replicas_section
from ..setup.toml import TomlDocument
from .model import Asker
from .serving import plan_of, serving

ENDPOINT_ADVICE = "name an OpenAI-compatible server, such as Ollama: wakeline model --endpoint http://localhost:11434"


def set_model(store: Store, name: str | None, endpoint: str | None) -> list[str]:
    """None leaves a key as it is, and empty text removes it. Returns notes. The rest of the file is kept."""
    path = (store.root / STORE_SETTINGS_FILE).resolve()
    given = {key: value for key, value in {"name": name, "endpoint": endpoint}.items() if value is not None}
    with store.lock("settings"):
        settings = msgspec.structs.replace(store_table(store.root, "model", ModelSettings), **given)
        if name and not settings.endpoint and os.path.isdir(name):
            settings = msgspec.structs.replace(settings, name=os.path.abspath(name))
        settings = settings.cleaned()
        saved = path.read_bytes() if path.exists() else b""
        document = TomlDocument(as_utf8(saved).decode().removeprefix("\ufeff"))
        try:
            for key in given:
                _put(document, key, getattr(settings, key))
        except ValueError as error:
            raise WakelineError(f"{path}: {error}") from error
        write_atomically(path, document.text.encode())
        path.chmod(0o600)  # It may hold a key.
    return [f"{VARIABLES[key]} is set, and overrides the setting" for key in given if os.environ.get(VARIABLES[key])]


def describe(session: Asker, start: bool = False) -> Answer:
    """Only with `start` is a model loaded onto GPUs to see whether it answers."""
    store, log = session.store, session.log
    settings = ModelSettings.of(store.root)
    gpus = allowed_gpus(settings)
    # Once replicas run, the memory that is not free is largely theirs.
    replicas = replicas_on_ray(store, Queue.of(store, log))
    running = any(state.report and state.report.gpus for state in replicas)
    best = None if running else recommended(gpus, settings.gpus_per_replica)
    answers, verdict = _verdict(session, settings, start, replicas)
    header = [f"model: {settings.name or ('the only one that the server has' if settings.endpoint else 'none is set')}"]
    if settings.is_set:
        header += [f"served by: {settings.endpoint or 'vLLM'}", verdict]
    if best:
        header.append(f"fits the free GPU memory: wakeline model --name {best}")
    elif not settings.is_set:
        header.append(f"{'no recommended model fits the free GPU memory' if gpus else 'no GPU'}; {ENDPOINT_ADVICE}")
    fields = {
        "name": settings.name or None,
        "endpoint": settings.endpoint or None,
        "answers": answers,
        "problem": verdict.partition(": ")[2] if answers is False else None,
        "recommended": best,
    }
    gpu_rows = [{key: value for key, value in msgspec.structs.asdict(gpu).items() if key != "uuid"} for gpu in gpus]
    usage = [{"model": name, **msgspec.structs.asdict(used)} for name, used in Queue.of(store, log).usage.items()]
    sections = [
        Section("gpus", gpu_rows, _gpu_line, "GPUs:", whole=True),
        replicas_section(store, log),
        Section("usage", usage, _usage_line, "used:"),
    ]
    return Answer(fields, header, sections, exit_code=int(answers is False))


def _verdict(
    session: Asker, settings: ModelSettings, start: bool, replicas: list[ReplicaState]
) -> tuple[bool | None, str]:
    """Whether it answers, which is None if it was not asked; and that in words."""
    if not settings.is_set:
        return None, ""
    if not (start or settings.endpoint) and any(state.is_loading(time.time_ns()) for state in replicas):
        return None, "it is loading"
    try:
        if not (start or replicas or settings.endpoint):
            gpus = ", ".join(map(str, plan_of(settings).placement.gpus))
            return None, f"not running; it would take GPU {gpus}, and `wakeline model --check` tries that"
        with serving(session):
            return True, "it answers"
    except WakelineError as error:
        return False, f"it does not answer: {error}"


def _put(document: TomlDocument, key: str, value: str) -> None:
    if value and "model" not in document.data:
        document.put(("model",), {key: value})
    elif value:
        document.put(("model", key), value)
    elif key in document.data.get("model", {}):
        document.delete(("model", key))


def _gpu_line(row: Row) -> str:
    return f"{row['index']} {row['name']}: {row['free_bytes'] / GIB:.1f} of {row['total_bytes'] / GIB:.1f} GiB free"


def _usage_line(row: Row) -> str:
    tokens = f"{row['prompt_tokens']:,} prompt and {row['completion_tokens']:,} completion tokens"
    return f"{row['model']}: {tokens}; completions: {row['completions']:,}"
