"""Give a person a token for `wakeline serve`, or revoke it. With no name, list who has one.

A token is shown once, and replaces that person's earlier one. A revocation holds at once, in open streams too.

Example: wakeline token reviewer --read-only
"""

import argparse

from ...errors import NotFound, WakelineError
from ...events.log import Log
from ...projections.checkouts import Checkouts
from ...workspace.store import Store
from ..answer import Answer, Row, Section
from ..web.access import Access, Tokens


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("person", metavar="PERSON", nargs="?")
    parser.add_argument("--read-only", action="store_true", help="the token changes nothing")
    parser.add_argument("--repo", metavar="NAME", action="append", help="it sees this repository only; repeatable")
    parser.add_argument("--revoke", action="store_true", help="end the person's token")


def run(args: argparse.Namespace) -> Answer:
    store = Store.locate(args.store)
    tokens, known = Tokens(store), Checkouts.fold(Log.open(store.log_folder))
    if args.person is None:
        if args.read_only or args.repo or args.revoke:
            raise WakelineError("name the person whose token this is")
        rows = [_row(known, each.access) for each in tokens.grants()]
        return Answer(header=[] if rows else ["nobody has a token"], sections=[Section("results", rows, _line)])
    if args.revoke:
        tokens.revoke(args.person)
        return Answer({"revoked": args.person}, [f"the token of {args.person} is revoked"])
    access = Access(args.person, args.read_only, args.repo and frozenset(_named(known, each) for each in args.repo))
    row, token = _row(known, access), tokens.give(access)
    return Answer(row | {"token": token}, [_line(row), token])


def _named(known: Checkouts, typed: str) -> str:
    found = [id for id in known.remotes if typed in (id, known.name(id))]
    if not found:
        raise NotFound(f"no repository has the name {typed!r}; `wakeline repos` lists them")
    if len(found) > 1:
        raise WakelineError(f"{len(found)} repositories have the name {typed!r}; give one of {', '.join(found)}")
    return found[0]


def _row(known: Checkouts, access: Access) -> Row:
    repos = None if access.repositories is None else sorted(map(known.name, access.repositories))
    return {"person": access.person, "read_only": access.read_only, "repos": repos}


def _line(row: Row) -> str:
    reach = "every repository" if row["repos"] is None else ", ".join(row["repos"])
    return f"{row['person']} may {'read' if row['read_only'] else 'read and change'} {reach}"
