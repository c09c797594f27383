"""The process in which openevolve runs. It has no network, and runs no rewrite: both go over a socket to `evolving`.

openevolve also loads this file, by its path, as the evaluator. So it imports nothing of Wakeline's.
"""

import asyncio
import json
import socket
import sys
from contextlib import suppress
from typing import Any

from openevolve import Config, EvolutionFailedError, OpenEvolve
from openevolve.config import DatabaseConfig, EvaluatorConfig, LLMConfig, LLMModelConfig, PromptConfig
from openevolve.evaluation_result import EvaluationResult
from openevolve.llm.base import LLMInterface

FOREVER_SECONDS = 10**7


def _call(address: str, request: dict[str, str]) -> Any:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(json.dumps(request).encode() + b"\n")
        return json.loads(connection.makefile("rb").read())


class Bridge(LLMInterface):
    def __init__(self, config: LLMModelConfig) -> None:
        self._address = config.api_base

    async def generate(self, prompt: str, **kwargs: Any) -> str:
        return _call(self._address, {"question": prompt})

    async def generate_with_context(self, system_message: str, messages: list[dict[str, str]], **kwargs: Any) -> str:
        return await self.generate(messages[-1]["content"])


def evaluate(program_path: str, address: str) -> EvaluationResult:
    score, failure = _call(address, {})
    return EvaluationResult({"combined_score": score}, {"failure": failure} if failure else {})


def main(address: str, program: str, language: str, iterations: str) -> None:
    config = Config(
        language=language,
        log_level="ERROR",
        diff_based_evolution=False,
        max_code_length=100_000,
        checkpoint_interval=10**6,
        llm=LLMConfig(api_base=address, models=[LLMModelConfig(name="wakeline", init_client=Bridge)]),
        # A small model's context has room for few examples.
        prompt=PromptConfig(num_top_programs=2, num_diverse_programs=0, max_artifact_bytes=1200),
        database=DatabaseConfig(num_islands=1, population_size=50, archive_size=10),
        evaluator=EvaluatorConfig(
            timeout=FOREVER_SECONDS, max_retries=0, cascade_evaluation=False, evaluator_args={"address": address}
        ),
    )
    with suppress(EvolutionFailedError):
        asyncio.run(OpenEvolve(program, __file__, config, "output").run(int(iterations)))


if __name__ == "__main__":
    main(*sys.argv[1:])
