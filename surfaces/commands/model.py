"""Say which language model is set, which fits the free GPU memory, whether it answers, and the tokens used. Or set it.

With an endpoint, Wakeline asks that OpenAI-compatible server. With only a name, it runs the model on this machine's
GPUs, under vLLM. There is no default. The exit status is 1 if the model does not answer, or cannot run.

Example: wakeline model --endpoint http://localhost:11434 --name qwen2.5-coder:7b
"""

import argparse
from typing import NamedTuple

from ...events.log import Log
from ...workspace.identity import acting
from ...workspace.store import Store
from ..answer import Answer
from ..inference.overview import describe, set_model


class _Asker(NamedTuple):
    store: Store
    log: Log
    actor: str


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", help="set the model: a server's name for it, a hub repository or a folder; '' unsets")
    parser.add_argument("--endpoint", metavar="URL", help="set the server; '' unsets it")
    parser.add_argument("--check", action="store_true", help="if need be, load the model onto the GPUs to try it")


def run(args: argparse.Namespace) -> Answer:
    store = Store.locate(args.store)
    notes = [] if args.name is None and args.endpoint is None else set_model(store, args.name, args.endpoint)
    answer = describe(_Asker(store, Log.open(store.log_folder), acting(args.agent)), args.check)
    answer.notes = notes
    return answer
