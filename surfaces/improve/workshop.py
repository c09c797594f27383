"""What a task's worker has for one function: the model under a budget, the checks of a rewrite, and the best so far."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import msgspec

from ...errors import WakelineError
from ...events.improving import Candidate, RewriteTried, improvements_stream
from ...events.prose import put_prose
from ...kernels.gate.change import Version
from ...kernels.improve.rewriting import Excerpt, adds_exit
from ...kernels.improve.traps import trapped
from ...kernels.languages import language_of
from ...kernels.resolution.units import Unit
from ...kernels.swarm.scope import Changed, overreach
from ...projections.improving import Improvements
from ...workspace.sandbox import Sandbox
from ...workspace.store import write_atomically
from ...workspace.worktrees import Worktree
from ..answer import BYTES_PER_TOKEN
from ..contracts.verify import findings
from ..editing.refusal import Refusal
from ..gate.versions import Versions
from ..inference import Completion, Model
from ..queries.claims import _keys_of
from ..queries.listings import fitted
from ..queries.surroundings import SURROUNDINGS
from ..session import Session
from .ground import Ground, Rejected
from .order import ImprovementFolder, Order

CONTEXT_TOKENS = 500
CHARACTERS_A_TOKEN_MIN = 2.5
"""Code seldom has fewer, so a request whose size is guessed from this stays within the budget."""
REPLY_TOKENS_SPARE = 600
FEEDBACK_CHARACTERS = 1200
TEMPERATURE = 0.7


class Job(msgspec.Struct, frozen=True):
    """For one sitting of one task."""

    run: str
    checkout: str
    number: int
    candidate: Candidate
    order: Order
    sandbox: Sandbox
    seconds: float
    tokens: int
    test_path: str = ""
    example_path: str | None = None
    exposure: str = ""


class Best(msgspec.Struct, frozen=True):
    score: float
    code: str
    files: dict[str, bytes]


class Workshop:
    def __init__(self, session: Session, model: Model, job: Job) -> None:
        """The session is in the task's worktree, and has its graph."""
        self.session, self.job, self._model = session, job, model
        self.folder = ImprovementFolder(session.store, job.run)
        self.ground = Ground(Worktree(session.tree.root), job.sandbox, job.order, self.folder.restless_files())
        self.file = self.ground.file(job.candidate.path)
        self.excerpt = Excerpt.of(self.file.source, job.candidate.first_line, job.candidate.end_line)
        language = language_of(self.file.path)
        self.language = language.grammar if language else ""
        target = f"{self.file.path}:{job.candidate.line}"
        seeds = session.symbol(target)
        lines, _ = fitted([each(session, seeds) for each in SURROUNDINGS], CONTEXT_TOKENS * BYTES_PER_TOKEN, 8)
        self.context = "\n".join([f"It is {job.candidate.symbol}, in {self.file.path}.", *lines])
        self._core, self._versions = _keys_of(session, target), Versions(session.log, parses_here=True)
        run = Improvements.of(session.log, job.checkout).runs[-1]
        self.rewrites_left = job.order.rewrites - len(run.rewrites_of(job.number))
        self._tokens_left, self._deadline = job.tokens, time.monotonic() + job.seconds
        self._feedback = ""
        self._seen: set[tuple[str, ...]] = {(self.excerpt.text,)}
        saved = self.folder.best(job.number)
        self.best = msgspec.json.decode(saved.read_bytes(), type=Best) if saved.exists() else None

    def ask(self, system: str, question: str, more_tokens: int = 0) -> Completion | None:
        """None once a budget is spent."""
        question += self._feedback
        reply_tokens = round(len(self.excerpt.text) / CHARACTERS_A_TOKEN_MIN) + REPLY_TOKENS_SPARE + more_tokens
        needed = len(system + question) / CHARACTERS_A_TOKEN_MIN + reply_tokens
        if self.rewrites_left <= 0 or needed > self._tokens_left or (seconds := self._deadline - time.monotonic()) <= 0:
            return None
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        try:
            return self._model.complete(
                messages, max_tokens=reply_tokens, temperature=TEMPERATURE, timeout_seconds=seconds
            )
        except WakelineError:
            if time.monotonic() >= self._deadline:
                return None
            raise

    def require_new(self, *parts: str) -> None:
        if parts in self._seen:
            raise Rejected("repeated", "it is the same as the original, or as an earlier rewrite")
        self._seen.add(parts)

    def rewritten(self, code: str) -> bytes:
        """The file with this in the function's place, if that parses and changes nothing else."""
        path, symbol = self.file.path, self.job.candidate.symbol
        try:
            content = self.file.encoded(self.excerpt.replaced(code))
        except Refusal as refusal:
            raise Rejected("syntax", str(refusal)) from None
        before, after = (self._versions.of(path, each) for each in (self.file.saved, content))
        if not (before and before.facts and after and after.facts) or after.facts.broken > before.facts.broken:
            raise Rejected("syntax", "it does not parse")
        if symbol not in names_in(after):
            raise Rejected("scope", f"it does not define {symbol}")
        if adds_exit(before.source, after.source):
            raise Rejected("scope", "it can end the process, which would pass for success")
        if faults := overreach([Changed(path, before, after)], self._core, ()):
            raise Rejected("scope", "\n".join(faults))
        return content

    def new_names(self, content: bytes) -> set[str]:
        before, after = (names_in(self._versions.of(self.file.path, each)) for each in (self.file.saved, content))
        return {name.rpartition(".")[2] for name in after - before}

    def with_trap(self, content: bytes) -> bytes:
        """That version of the file, in which the function fails as soon as it is called."""
        version, language = self._versions.of(self.file.path, content), language_of(self.file.path)
        if not (version and version.facts and language):
            return content
        ours = (each for each in Unit("", version.facts).entities if each.qualified == self.job.candidate.symbol)
        return self.file.encoded(trapped(version.source, language, (each.definition.name_byte for each in ours)))

    @contextmanager
    def trying(self, files: Mapping[str, bytes]) -> Iterator[None]:
        """The block runs with these files in place, if they keep the contracts and pass the tests."""
        with self.ground.changed(files):
            if breaks := self.session.ask(findings, [self.file.path, *files]).breaks:
                raise Rejected("contracts", "\n".join(f"{each.path}:{each.line} {each.message}" for each in breaks))
            with self.ground.watched():
                self.ground.test()
                yield

    def record(self, reply: Completion, outcome: Best | Rejected, score: float = 0.0) -> None:
        """Each reply has one record, from which a run that was interrupted knows what it has spent."""
        log, tokens = self.session.log, reply.prompt_tokens + reply.completion_tokens
        self.rewrites_left -= 1
        self._tokens_left -= tokens
        if isinstance(outcome, Rejected):
            event = RewriteTried(self.job.number, tokens, outcome.reason, put_prose(log.blobs, str(outcome)), score)
            first, _, rest = str(outcome).partition("\n")
            self._feedback = f"\n\nYour last reply was rejected: {first}\n{rest[-FEEDBACK_CHARACTERS:]}".rstrip()
        else:
            event, self._feedback = RewriteTried(self.job.number, tokens, None, score=outcome.score), ""
            if self.best is None or outcome.score > self.best.score:
                self.best = outcome
                write_atomically(self.folder.best(self.job.number), msgspec.json.encode(outcome))
        log.append([(improvements_stream(self.job.checkout), event)], actor=self.session.actor)


def names_in(version: Version | None) -> set[str]:
    """Those that it defines."""
    entities = Unit("", version.facts).entities if version and version.facts else []
    return {each.qualified for each in entities if each.kind != "import"}


def without_code(reply: Completion) -> Rejected:
    return Rejected("no-code", "the reply was cut off" if reply.truncated else "the reply lacks a fenced block of code")
