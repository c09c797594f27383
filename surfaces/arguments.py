"""Arguments that several commands take."""

import argparse


def count(text: str) -> int:
    """An argparse type. Its name appears in the message: "invalid count value"."""
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def add_symbol(parser: argparse.ArgumentParser, default: str = "") -> None:
    forms = "name, Class.method, path::Class.method or path:line"
    if default:
        parser.add_argument("symbol", metavar="SYMBOL", nargs="?", help=f"{forms} (default: {default})")
    else:
        parser.add_argument("symbol", metavar="SYMBOL", help=forms)


def add_depth(parser: argparse.ArgumentParser, default: int) -> None:
    help_text = f"hops to follow; 0 has no limit (default: {default})"
    parser.add_argument("--depth", metavar="N", type=count, default=default, help=help_text)


def add_at(parser: argparse.ArgumentParser) -> None:
    """`Session.of` then gives a session of that point."""
    parser.add_argument("--at", metavar="POINT", help="answer for the past: a commit, an ISO time or @POSITION")


def add_links(parser: argparse.ArgumentParser) -> None:
    """What a note or a decision is tied to."""
    parser.add_argument(
        "--about", metavar="SYMBOL", action="append", default=[], help="a symbol or file that it is about"
    )
    parser.add_argument("--supersedes", metavar="ID", action="append", default=[], help="an entry that no longer holds")
