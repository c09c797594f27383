# pyright: reportMissingImports=false
"""Runs a causal language model on the CPU, and gives its attention at each token of its answer."""

from collections.abc import Iterator, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

import torch
import transformers

from ...errors import WakelineError
from .measures import Step

_FINAL_NORMS = ("norm", "ln_f", "final_layer_norm", "final_layernorm")
_MESSAGE = "\0message\0"


class Tracer:
    def __init__(self, folder: Path) -> None:
        """No code and no pickle in the folder is run."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        source = {"local_files_only": True, "trust_remote_code": False}
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, **source)
        self._model: Any = transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, **source
        )
        parts = dict(self._model.base_model.named_children())
        if not (norms := [parts[name] for name in _FINAL_NORMS if name in parts]):
            raise WakelineError(f"the final norm of a {self._model.config.model_type} model is not known")
        self._norm = norms[0]
        self._fused = self._model.config._attn_implementation
        ends = self._model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id}
        self.positions: int | None = getattr(self._model.config, "max_position_embeddings", None)

    def frame(self) -> tuple[list[int], list[int]]:
        """The tokens before and after a user's message."""
        tokenizer = self._tokenizer
        if tokenizer.chat_template:
            chat = [{"role": "user", "content": _MESSAGE}]
            text = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        else:
            text = f"{tokenizer.bos_token or ''}{_MESSAGE}\nAnswer:"
        before, after = (tokenizer.encode(part, add_special_tokens=False) for part in text.split(_MESSAGE))
        return before, after

    def encode(self, text: str) -> list[tuple[int, int]]:
        """Each token with the offset of its last character. Text that spells a control token stays text."""
        found = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True)
        return [(id, max(end - 1, 0)) for id, (_, end) in zip(found.input_ids, found.offset_mapping, strict=True)]

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(list(tokens))

    def is_end(self, token: int) -> bool:
        return token in self._ends

    @torch.inference_mode()
    def steps(self, prompt: Sequence[int], count: int) -> Iterator[Step]:
        """Greedy, up to an end token or `count` tokens. The prompt has two tokens or more."""
        # All of a long prompt's weights would take tens of gigabytes, so it is read by the fused kernel, which makes
        # none. Only the rows that choose a token are then computed in the open.
        self._model.set_attn_implementation(self._fused)
        cache = self._model.base_model(torch.tensor([list(prompt[:-1])]), use_cache=True).past_key_values
        self._model.set_attn_implementation("eager")
        # The parameter's name depends on the version of transformers.
        past = {"cache" if "cache" in signature(self._model.forward).parameters else "past_key_values": cache}
        token = prompt[-1]
        for length in range(len(prompt), len(prompt) + count):
            output = self._model(torch.tensor([[token]]), output_attentions=True, output_hidden_states=True, **past)
            logits = self._lens(output)
            if len(output.attentions or ()) != len(logits):
                raise WakelineError("only a model with attention in every layer can be traced")
            leaders = logits.argmax(dim=1)
            token = int(leaders[-1])
            # A layer with a sliding window has weights for the latest positions only.
            rows = [torch.nn.functional.pad(each[0, :, 0], (length - each.shape[-1], 0)) for each in output.attentions]
            yield Step(token, torch.stack(rows).numpy(), leaders.numpy(), logits.softmax(dim=1)[:, token].numpy())
            if self.is_end(token):
                return

    def _lens(self, output: Any) -> Any:
        """Logits by layer. The first hidden state is the embedding, and the last gave the model's own logits."""
        inner = torch.cat([state[0] for state in output.hidden_states])[1:-1]
        return torch.cat([self._model.get_output_embeddings()(self._norm(inner)), output.logits[0]])
