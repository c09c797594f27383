"""Splits words into the tokens of the built-in model."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path

import msgspec
from tokenizers import Tokenizer

FEW_CHARACTERS = 400
_WORD_CHARACTERS_MAX = 40
_WORD_START = "\u2581"


class Tokens:
    """Loading the whole tokenizer is a fifth of a fresh search, so a process's first few words get one of their own."""

    def __init__(self, file: Path) -> None:
        self._definition = file.read_bytes()
        self._is_first = True

    def of(self, words: Sequence[str]) -> list[list[int]]:
        are_few = sum(map(len, words)) <= FEW_CHARACTERS and all(
            len(word) <= _WORD_CHARACTERS_MAX and word.isalnum() for word in words
        )
        tokenizer = self._only_for(words) if self._is_first and are_few else self._whole
        self._is_first = False
        return [tokenizer.encode(word, add_special_tokens=False).ids for word in words]

    @cached_property
    def _whole(self) -> Tokenizer:
        return Tokenizer.from_buffer(self._definition)

    def _only_for(self, words: Sequence[str]) -> Tokenizer:
        """It gives these words the same tokens, since a merge applies only where both its halves stand in a word."""
        definition = msgspec.json.decode(self._definition)
        model, texts = definition["model"], [_WORD_START + word for word in words]
        pieces = {text[start:end] for text in texts for start, end in combinations(range(len(text) + 1), 2)}
        pairs = {f"{piece[:cut]} {piece[cut:]}" for piece in pieces for cut in range(1, len(piece))}
        pieces |= {model["unk_token"], *(f"<0x{byte:02X}>" for text in texts for byte in text.encode())}
        model["merges"] = list(filter(pairs.__contains__, model["merges"]))
        model["vocab"] = {piece: model["vocab"][piece] for piece in pieces if piece in model["vocab"]}
        return Tokenizer.from_buffer(msgspec.json.encode(definition | {"added_tokens": []}))
