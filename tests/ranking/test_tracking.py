"""Following functions through git's patches, against histories whose truth is known."""

import random
from itertools import count

import pytest

from support.histories import import_history
from wakeline.kernels.ranking.changes import Change
from wakeline.kernels.ranking.fixes import is_fix, merges_a_fix
from wakeline.kernels.ranking.tracking import BEFORE, BULK_FILES, Span, fixed_by, past_of
from wakeline.workspace import commits, patches


def changes(repo, suffix=".py"):
    mainline = patches.mainline(repo.root, commits.first_parents(repo.root, "HEAD"))
    found = patches.committed(repo.root, mainline, [suffix])
    return [Change(found[each.id], is_fix(each.message), each.author) for each in mainline]


def rendered(files, line_end="\n"):
    texts, spans = {}, {}
    for path, functions in files.items():
        lines = ["import os", ""]
        for name, body in functions:
            spans[name] = Span(path, len(lines), len(lines) + 1 + len(body))
            lines += [f"def {name}():", *body, "", ""]
        texts[path] = line_end.join(lines) + line_end
    return texts, spans


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_moves_and_renames_are_followed_both_ways(repo, seed):
    chance, numbers = random.Random(seed), count()

    def line():
        return f"    call_{next(numbers)}()"

    def function():
        return f"f{next(numbers)}", [line() for _ in range(chance.randint(3, 7))]

    files = {path: [function() for _ in range(5)] for path in ("a.py", "dir with space/é.py", "C.PY")}
    texts, first_spans = rendered(files)
    history, edits, births, sizes, line_end = [("Start", texts)], set(), {}, [first_spans], "\n"
    for commit in range(60):
        path = chance.choice([path for path in files if files[path]])
        name, body = picked = chance.choice(files[path])
        action = chance.choice(["edit", "insert", "cut", "add", "remove", "move", "rename", "line ends"])
        if action == "edit":
            body[chance.randrange(len(body))] = line()
        elif action == "insert" or (action == "cut" and len(body) < 3):
            body.insert(chance.randint(0, len(body)), line())
        elif action == "cut":
            del body[chance.randrange(len(body))]
        elif action == "add":
            files[path].insert(chance.randint(0, len(files[path])), new := function())
            births[new[0]] = commit
        elif action in ("remove", "move"):
            files[path].remove(picked)
            if action == "move":
                target = files[chance.choice(list(files))]
                target.insert(chance.randint(0, len(target)), picked)
        elif action == "rename":
            files[f"renamed{commit}.py"] = files.pop(path)
        else:
            line_end = "\r\n" if line_end == "\n" else "\n"
        if action in ("edit", "insert", "cut"):
            edits.add((commit, name))
        texts, spans = rendered(files, line_end)
        history.append(("Fix it", texts))
        sizes.append(spans)
    import_history(repo, history)
    found, names = changes(repo), list(spans)

    past = past_of(list(spans.values()), found)
    touches = past.touches
    fixes = zip(touches.commit[touches.is_fix], touches.function[touches.is_fix], strict=True)
    assert {(commit, names[number]) for commit, number in fixes} == {each for each in edits if each[1] in spans}
    assert past.births.tolist() == [births.get(name, BEFORE) for name in names]
    for name, growth in zip(names, past.growth_since(30), strict=True):
        assert name not in sizes[30] or sizes[30][name].size == spans[name].size - growth
    edited = {name for _, name in edits}
    assert fixed_by(list(first_spans.values()), found).tolist() == [name in edited for name in first_spans]


def test_a_function_of_one_line_survives_an_edit(repo):
    versions = [f"const a = () => 1\nconst b = () => {number}\nconst c = () => 3\n" for number in (10, 20, 30)]
    import_history(repo, [("Fix b", {"x.ts": text}) for text in versions])
    past = past_of([Span("x.ts", row, row + 1) for row in range(3)], changes(repo, ".ts"))
    assert past.touches.function.tolist() == [1, 1]
    assert past.births.tolist() == [BEFORE] * 3


def test_a_bulk_commit_moves_lines_but_blames_nobody(repo):
    def files(head, value):
        return {f"m{n}.py": f"{head}def f{n}():\n    a()\n    return {value}\n" for n in range(BULK_FILES + 1)}

    last = files("import os\n", 2) | {"m0.py": files("import os\n", 3)["m0.py"]}
    import_history(repo, [("Start", files("", 1)), ("Fix all", files("import os\n", 2)), ("Fix one", last)])
    assert fixed_by([Span("m0.py", 0, 3), Span("m1.py", 0, 3)], changes(repo)).tolist() == [True, False]


def test_source_that_looks_like_a_patch_is_not_read_as_one(repo):
    forged = 'def f():\n    """\ndiff --git a b\n-- a.py\n++ b.py\n@@ -1 +1 @@\n' + "0" * 40 + '\n"""\n'
    import_history(repo, [("Start", {"a.py": "def f():\n    pass\n"}), ("Fix f", {"a.py": forged})])
    ((file,),) = (change.patch.files for change in changes(repo))
    assert (file.paths, [(old[:2], new[:2]) for old, new in file.hunks]) == (("a.py", "a.py"), [((1, 1), (1, 7))])


def test_a_merge_has_the_messages_and_the_author_of_what_it_brings(repo):
    repo.commit({"a.py": "a = 1\n"})
    repo.git("switch", "--quiet", "-c", "side")
    repo.git("commit", "--quiet", "--allow-empty", "--author=O <other@example.invalid>", "-m", "Fix a crash")
    repo.git("switch", "--quiet", "main")
    repo.commit({"b.py": "b = 1\n"})
    repo.git("merge", "--quiet", "--no-edit", "side")
    plain, merge = patches.mainline(repo.root, commits.first_parents(repo.root, "HEAD"))
    assert (plain.merged, merge.merged, merge.author) == (None, ["Fix a crash\n"], "other@example.invalid")
    assert merges_a_fix(merge.message, merge.merged)
    assert merges_a_fix("Merge pull request #1 from a/b\n\nFix the total", ["Work", "More work"])
    assert not merges_a_fix("Merge branch 'big'", ["Add a", "Add b", "Fix a"])
    assert not merges_a_fix("Merge branch 'empty'", [])


@pytest.mark.parametrize(
    "message",
    [
        "Fix the total",
        "FIXED #12 -- rounding",
        "fix(docs-site)!: x",
        "\ufeff\nbugfix/total",
        "Round\r\n\r\nFixes #3\r\n",
    ],
)
def test_fixes(message):
    assert is_fix(message)


@pytest.mark.parametrize(
    "message", ["", "Add a prefix", "Add fixtures", "Debug", "Fix typo", "feat: fix up x", "Add x\n\nThis may fix y"]
)
def test_other_commits(message):
    assert not is_fix(message)
