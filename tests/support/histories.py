"""Long histories of small Python projects, written by one `git fast-import`."""

import random
import subprocess


def import_history(repo, commits):
    """`commits` are (message, all of the files). They follow HEAD, and the last is checked out."""
    has_head = bool(repo.git("for-each-ref", "refs/heads/main"))
    stream = []
    for number, (message, files) in enumerate(commits):
        stream.append(
            f"commit refs/heads/main\ncommitter T <t{number % 3}@example.invalid> 1700000000 +0000\n".encode()
        )
        stream += [_data(message), b"from refs/heads/main^0\n" * (has_head and not number), b"deleteall\n"]
        stream += (f'M 100644 inline "{path}"\n'.encode() + _data(text) for path, text in files.items())
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.root, input=b"".join(stream), check=True)
    repo.git("reset", "--quiet", "--hard")


def _data(text):
    return b"data %d\n%s\n" % (len(text.encode()), text.encode())


class Project:
    """Functions `f0`, `f1` and so on, in `files` files. `calls` maps a function to those that it calls."""

    def __init__(self, count, seed, files=8, calls=None):
        self.random = random.Random(seed)
        self.sizes = [self.random.randint(2, 12) for _ in range(count)]
        self.versions = [0] * count
        self.homes = [f"m{self.random.randrange(files)}" for _ in range(count)]
        self.calls = calls or {}

    def files(self):
        texts = {}
        for number, home in enumerate(self.homes):
            callees = self.calls.get(number, [])
            lines = [f"def f{number}(x):", f"    x += {number}_{self.versions[number]}"]
            lines += [f"    x *= {number}_{row}" for row in range(self.sizes[number])]
            lines += [f"    from {self.homes[each]} import f{each}; x = f{each}(x)" for each in callees]
            texts[f"{home}.py"] = texts.get(f"{home}.py", "") + "\n".join([*lines, "    return x\n\n\n"])
        return texts

    def commits(self, count, fixed, changed=None):
        """Every other commit fixes one of `fixed`, and the rest change one of `changed`, by default any."""
        for number in range(count):
            function = self.random.choice(fixed if number % 2 else changed or range(len(self.sizes)))
            self.versions[function] += 1
            yield f"Fix f{function}" if number % 2 else f"Extend f{function}", self.files()
