"""Several repositories in one store, whose lines say in a comment which of them use a symbol elsewhere."""

import re

from support.linking import tidy


def indexed(repo, name, files):
    other = repo.sibling(name)
    other.commit(tidy(files))
    other.text("index")
    return other


def far(answer, section="results"):
    return {(row["repo"], row["path"], row["line"]) for row in answer[section] if "root" in row}


def marked(*repos):
    """By symbol, the places whose line ends in `calls: SYMBOL, ...`."""
    places = {}
    for repo in repos:
        for path in repo.git("ls-files").splitlines():
            for number, line in enumerate((repo.root / path).read_text().splitlines(), 1):
                for symbol in found[1].split(", ") if (found := re.search(r"(?:#|//) calls: (.*)", line)) else ():
                    places.setdefault(symbol, set()).add((repo.root.name, path, number))
    return places


def assert_marked_callers(provider, *consumers):
    expected = marked(*consumers)
    assert expected
    assert {symbol: far(provider.json("callers", symbol)) for symbol in expected} == expected
