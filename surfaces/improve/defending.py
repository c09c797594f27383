"""The search for a patch that closes a flow from outside input to a sink, with a test that shows it."""

import re

from ...kernels.improve.rewriting import adds_exit, blocks_in
from ..inference import Completion
from .ground import Ground, Rejected
from .workshop import Best, Workshop, without_code

TEST_TOKENS = 800
EXAMPLE_CHARACTERS = 1500

_INSTRUCTIONS = """\
You harden one function of the user's own project against outside input, and write a regression test for that.
Keep its name, its signature and what it does with valid input. Change no other code.
The test must fail on the old function and pass on the new one. It must call the function, do no harm, and also check
one valid input. It may use only names that the old code has.
Reply with two fenced blocks: first the whole function, with any new imports above it, and then the whole test file.

"""


def defend(shop: Workshop) -> None:
    """The first patch that passes ends the search, since there is no score to raise."""
    job = shop.job
    parts = [
        job.exposure,
        f"```{shop.language}\n{shop.excerpt.text}\n```",
        f"The test will be saved as {job.test_path}.",
    ]
    if job.example_path:
        example = shop.ground.file(job.example_path).source.decode()[:EXAMPLE_CHARACTERS]
        parts.append(f"The existing {job.example_path} starts like this:\n```{shop.language}\n{example}\n```")
    while not shop.best and (reply := shop.ask(_INSTRUCTIONS + shop.context, "\n\n".join(parts), TEST_TOKENS)):
        try:
            shop.record(reply, _judged(shop, reply))
        except Rejected as rejection:
            shop.record(reply, rejection)


def require_failure(ground: Ground, path: str, test: bytes) -> None:
    """On the original code, whose tests pass without it."""
    with ground.changed({path: test}), ground.watched():
        try:
            ground.test()
        except Rejected as failure:
            if failure.reason != "tests":
                raise
            return
    raise Rejected("weak-test", f"with {path} and no patch, the test command still passes, so that test shows nothing")


def _judged(shop: Workshop, reply: Completion) -> Best:
    blocks = blocks_in(reply.text)
    if len(blocks) < 2:
        raise without_code(reply)
    code, test, path = blocks[0], f"{blocks[1]}\n".encode(errors="replace"), shop.job.test_path
    shop.require_new(code, blocks[1])
    if code == shop.excerpt.text:
        raise Rejected("repeated", "the function is unchanged")
    patched = shop.rewritten(code)
    if adds_exit(b"", test):
        raise Rejected("scope", "its test can end the process, which would pass for success")
    if borrowed := sorted(shop.new_names(patched) & set(re.findall(r"\w+", blocks[1]))):
        raise Rejected("weak-test", f"the test uses {borrowed[0]}, so it would fail before only for the lack of that")
    require_failure(shop.ground, path, test)
    files = {shop.file.path: patched, path: test}
    with shop.trying(files):
        pass
    # A test file can mend or silence the others as it is loaded.
    with shop.trying({shop.file.path: patched}):
        pass
    if not shop.job.candidate.is_tested:
        with_trap = files | {shop.file.path: shop.with_trap(patched)}
        if not shop.ground.fails_with(with_trap, shop.ground.test):
            raise Rejected("weak-test", "the test does not call the function")
    return Best(1.0, code, files)
