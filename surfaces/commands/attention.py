"""Ask a local model one question, with raw files and with graph context, and compare what it attends to.

It reports the entropy of the attention, the layer at which the model commits to each token of its answer, and the
lines of code that it looks at most. It needs the extra `attention`, and runs on the CPU.

Example: wakeline attention "where are passwords verified" --model HuggingFaceTB/SmolLM2-135M-Instruct --svg a.svg
"""

import argparse
from pathlib import Path

from ...errors import WakelineError
from ..answer import Answer
from ..arguments import count
from ..attention.comparison import compare
from ..attention.loading import load, require_extra
from ..attention.material import material
from ..attention.plot import attention_plot
from ..attention.runs import Limits
from ..geometry.options import plotted
from ..queries.search import checked_query
from ..session import Session

WINDOW_MAX = 32_768
ANSWER_TOKENS_MAX = 512
EDGES_MAX = 256


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="QUESTION", nargs="+")
    add("--model", metavar="NAME", required=True, help="a hub repository, which is downloaded once, or a ./folder")
    add("--trace", metavar="FILE", type=Path, help="write the tokens and the edges as JSON Lines")
    add("--svg", metavar="FILE", type=Path, help="also write a plot")
    add("--tokens", metavar="N", type=count, default=32, help="the longest answer (default: 32)")
    add("--window", metavar="N", type=count, default=4096, help="tokens of prompt and answer (default: 4096)")
    add("--edges", metavar="N", type=count, default=8, help="the heaviest edges to trace of each head (default: 8)")


def run(args: argparse.Namespace) -> Answer:
    question, trace = checked_query(" ".join(args.text)), args.trace
    for flag, most in (("tokens", ANSWER_TOKENS_MAX), ("window", WINDOW_MAX), ("edges", EDGES_MAX)):
        if not 1 <= (value := getattr(args, flag)) <= most:
            raise WakelineError(f"--{flag} is from 1 to {most:,}, not {value}")
    if trace and (trace.suffix.lower() != ".jsonl" or trace.is_dir() or not trace.parent.is_dir()):
        raise WakelineError(f"--trace takes a file that ends in .jsonl, in a folder that exists, not {str(trace)!r}")

    def find() -> Answer:
        require_extra()
        with Session.of(args) as session:
            texts = session.ask(lambda session: material(session, question))
            heading, limits = {"model": args.model, "question": question}, Limits(args.window, args.tokens, args.edges)
            return session.noted(compare(load(args.model), texts, heading, limits, trace))

    return plotted(args, find, attention_plot)
