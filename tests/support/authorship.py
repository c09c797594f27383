"""Edits by agents, made quickly, and who `why` says wrote each line."""


def edit(repo, agent, path, old, new):
    repo.text("edit", path, "--old", old, "--new", new, "--agent", agent)
    repo.text("release", "--agent", agent)


def line_of(repo, path, text):
    (number,) = (n for n, line in enumerate((repo.root / path).read_text().split("\n"), 1) if text in line)
    return number


def writer(repo, path, text):
    """The change that wrote the one line which holds this text."""
    return repo.json("why", f"{path}:{line_of(repo, path, text)}")["results"][0]


def by_hand(repo, path, old, new):
    repo.write({path: (repo.root / path).read_text().replace(old, new, 1)})


def live_commits(row):
    return [each["commit"] for each in row["commits"] if each["reachable"]]
