"""Run a command beside a real llama.cpp server: `python scripts/with_llama.py FOLDER COMMAND...`.

The command finds the server's address in TEST_LLAMA_ENDPOINT. The model is SmolLM2-135M-Instruct (Apache 2.0), which is
good for testing the protocol only. It is downloaded and converted once, into FOLDER. This needs `llama-server`.
"""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import gguf
import httpx2
import numpy as np
import safetensors
from huggingface_hub import snapshot_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
START_SECONDS = 120


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_vocabulary(writer, source)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in sorted(safetensors.deserialize((source / "model.safetensors").read_bytes())):
        # A bfloat16 is the upper half of a float32.
        weights = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        if count := heads.get(name.split(".")[-2]):
            # The rotary embedding pairs a head's two halves here, and neighbouring rows in llama.cpp.
            weights = weights.reshape(count, 2, -1, tensor["shape"][1]).swapaxes(1, 2)
        weights = weights.reshape(tensor["shape"])
        stored = weights.astype(np.float16) if weights.ndim == 2 else weights
        writer.add_tensor(str(names.get_name(name, try_suffixes=(".weight",))), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_vocabulary(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    numbers = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def model_file(folder: Path) -> Path:
    target = folder / "model.gguf"
    if not target.exists():
        source = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"], cache_dir=folder / "hub")
        convert(Path(str(source)), draft := target.with_suffix(".draft"))
        draft.rename(target)
    return target


def main(folder: Path, command: list[str]) -> int:
    model, output = model_file(folder), folder / "server.log"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
    flags = f"--alias {MODEL} --host 127.0.0.1 --port {port} --parallel 4 --ctx-size 16384 --threads 1".split()
    with (
        output.open("wb") as sink,
        subprocess.Popen(["llama-server", "--model", model, *flags], stdout=sink, stderr=sink) as server,
    ):
        try:
            while not _is_healthy(address):
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"llama-server did not start; see {output}")
                time.sleep(0.1)
            return subprocess.run(command, env={**os.environ, "TEST_LLAMA_ENDPOINT": f"{address}/v1"}).returncode
        finally:
            server.kill()


def _is_healthy(address: str) -> bool:
    with suppress(httpx2.RequestError):
        return httpx2.get(f"{address}/health", trust_env=False).is_success
    return False


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
