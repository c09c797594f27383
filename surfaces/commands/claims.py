"""List the claims that are in force in this repository.

Example: wakeline claims
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..queries.claims import claims
from ..session import Session


def configure(parser: argparse.ArgumentParser) -> None:
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    with Session.of(args) as session:
        return session.noted(claims(session))
