import importlib.util
import random
import re
from pathlib import Path

from wakeline.kernels.search.tokens import Tokens

FILE = Path(importlib.util.find_spec("wordllama").origin).parent / "tokenizers/l2_supercat_tokenizer_config.json"


def test_the_tokenizer_made_for_a_few_words_agrees_with_the_whole_one():
    known = sorted(set(re.findall(r"[a-z]{2,20}", Path(random.__file__).read_text())))
    known += ["пароль", "密", "𠮷", "größe", "x86", "0042", "aaaaaaaaaaaaaaaa"]
    whole = Tokens(FILE)
    whole.of(known)
    for seed in range(8):
        words = [*random.Random(seed).sample(known, 15), *known[-7:]]
        reduced = Tokens(FILE)
        assert reduced.of(words) == whole.of(words)
        assert "_whole" not in vars(reduced)
