"""Starts a real `vllm serve` for one replica, and makes sure that it never outlives that replica."""

import asyncio
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx2

from ...errors import WakelineError
from ...workspace.gpus import Gpu, visible_gpus
from ...workspace.model_fit import usable_share
from ...workspace.model_settings import ModelSettings
from .endpoint import Endpoint, Reply, client
from .prompts import Prompt

POLL_SECONDS = 0.25
STOP_SECONDS = 6
OUTPUT_BYTES_MAX = 1 << 16
# vLLM quotes harmless errors, such as that of an optional import, in its warnings.
_ERROR = re.compile(r"(?!.*\b(?:INFO|WARNING)\b).*[Ee]rror: ")

# When our end of the pipe closes, as it does even under SIGKILL, this ends the server's whole process group.
# It is the server's child and not ours, because Ray kills a worker's own children when the worker exits.
KEEPER = 'exec 3<&0; (trap "" TERM; read _ <&3; rm -rf -- "$0"; kill -s KILL 0) & exec "$@" </dev/null 3<&-'

ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "CUDA_DEVICE_ORDER": "PCI_BUS_ID",  # The order in which the driver, and so Wakeline, numbers GPUs.
}


def program(settings: ModelSettings) -> str:
    """Wakeline's own environment comes first, since it need not be on the path."""
    folders = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    found = shutil.which(os.path.expanduser(settings.vllm), path=folders)
    if found is None:
        raise WakelineError(f"{settings.vllm} was not found: install Wakeline's extra `gpu`, or set `vllm` in [model]")
    return found


def arguments(settings: ModelSettings, socket: Path, gpu_count: int, gpus: Sequence[Gpu]) -> list[str]:
    """`gpus` are those of the replica that could be measured. The user's arguments come last, and so win."""
    return [
        *("serve", settings.name),
        # A socket in a private folder needs no free port, and no other user can reach it.
        *("--uds", str(socket)),
        *("--tensor-parallel-size", str(gpu_count)),
        # vLLM refuses to start if its share of the whole GPU is not free, or if the model's full context does not fit.
        *(("--gpu-memory-utilization", f"{min(map(usable_share, gpus)):.2f}") if gpus else ()),
        *("--max-model-len", "auto"),
        "--disable-uvicorn-access-log",
        *settings.vllm_arguments,
    ]


class VllmServer(Endpoint):
    def __init__(self, http: httpx2.AsyncClient, model: str, process: subprocess.Popen[bytes], output: Path) -> None:
        super().__init__(http, "vLLM", model)
        self._process = process
        self._output = output

    async def started(self, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                while not await self._is_healthy():
                    if self._process.poll() is not None:
                        raise WakelineError(f"vLLM did not start: {self._last_words()}")
                    await asyncio.sleep(POLL_SECONDS)
        except TimeoutError:
            problem = f"vLLM was not ready within {seconds:g} s (`start_seconds`)"
            raise WakelineError(f"{problem}: {self._last_words()}") from None

    async def ended(self) -> str:
        """vLLM exits when its engine dies."""
        while self._process.poll() is None:
            await asyncio.sleep(POLL_SECONDS)
        return f"vLLM ended with status {self._process.returncode}: {self._last_words()}"

    async def complete(self, prompt: Prompt, max_tokens: int, temperature: float) -> Reply:
        try:
            return await super().complete(prompt, max_tokens, temperature)
        except WakelineError:
            if not await self._is_healthy():
                # The request is not at fault. It is left open for the next replica, as this one is about to end.
                self._process.kill()
                await asyncio.Future[None]()
            raise

    async def _is_healthy(self) -> bool:
        with suppress(httpx2.RequestError):
            return (await self._http.get("http://vllm/health")).is_success
        return False

    def _last_words(self) -> str:
        """The first error that it printed, since later ones only say that a child process failed."""
        with self._output.open("rb") as output:
            output.seek(max(output.seek(0, os.SEEK_END) - OUTPUT_BYTES_MAX, 0))
            text = output.read().decode(errors="replace")
        print(text, file=sys.stderr, flush=True)
        lines = text.strip().splitlines() or ["it printed nothing"]
        return self._quoted(next(filter(_ERROR.match, lines), lines[-1]))


@asynccontextmanager
async def served_by_vllm(settings: ModelSettings, gpu_count: int) -> AsyncGenerator[Endpoint]:
    """On the GPUs that the environment makes visible. The server is ready when this yields."""
    executable = program(settings)
    # A socket's path must be short, and $TMPDIR may not be.
    folder = Path(tempfile.mkdtemp(prefix="wakeline-vllm-", dir="/tmp"))
    socket, output = folder / "socket", folder / "output"
    command = ["/bin/sh", "-c", KEEPER, folder, executable, *arguments(settings, socket, gpu_count, visible_gpus())]
    environment = {name: value for name, value in os.environ.items() if name != "VLLM_API_KEY"} | ENVIRONMENT
    transport = httpx2.AsyncHTTPTransport(uds=str(socket), limits=httpx2.Limits(max_connections=None))
    with (
        output.open("wb") as sink,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=sink, stderr=sink, env=environment, process_group=0
        ) as process,
    ):
        try:
            async with client("http://vllm/v1", transport=transport, trust_env=False) as http:
                server = VllmServer(http, settings.name, process, output)
                await server.started(settings.start_seconds)
                yield server
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            shutil.rmtree(folder, ignore_errors=True)
