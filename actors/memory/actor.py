"""Each decision here rests on one version of a scope's entries, and is appended only if that version stands."""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from ...errors import WakelineError
from ...events import memory as events
from ...events.chat import ImportRequested
from ...events.event import Recorded
from ...events.log import Log
from ...events.memory import NOTE, TASK, Entry, memory_stream
from ...events.prose import get_prose
from ...events.sessions import EditAnnounced, EntryMarked, session_stream
from ...projections.memory.entries import Entries, Item
from ...workspace.store import Store
from ..actor import Actor, Outcome, Progress
from . import readers, tasks

if TYPE_CHECKING:
    from .importing import Importer


class Memory(Actor):
    name = "memory"
    parts: ClassVar = {"CheckpointRequested": ".memory.checkpoints:Checkpointer"}

    def __init__(self, store: Store, log: Log) -> None:
        super().__init__(store, log)
        self._views: dict[str, Entries] = {}
        self._gists: dict[bytes, list[str]] = {}

    @cached_property
    def _importer(self) -> "Importer":
        from .importing import Importer

        return Importer(self.store, self.log, self.entries)

    def entries(self, scope: str) -> Entries:
        if scope not in self._views:
            self._views[scope] = Entries.current(self.store, self.log, scope)
        return self._views[scope].catch_up(self.log)

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        agent, session = request.actor, session_stream(request.actor)
        step = self.log.stream_version(session) + 1
        match asked := request.event:
            case EditAnnounced():
                return Outcome(readers.announcements(self.log, asked.edit))
            case ImportRequested():
                return self._importer.handle(request, asked)
            case events.EntryOffered():
                view = self.entries(asked.scope)
                event = self._recorded(view, asked.entry, f"{asked.entry.kind[0]}{request.position}", agent, step)
            case events.ForgettingRequested():
                view = self.entries(asked.scope)
                if (item := view.named(asked.id)).kind == TASK and item.state not in (events.DONE, events.DROPPED):
                    raise WakelineError(f"{item.id} is a task that is not closed; `wakeline task drop` closes it")
                event = events.EntryForgotten(item.id)
            case events.TaskChangeRequested():
                view = self.entries(asked.scope)
                event = tasks.change(self.log, view, asked, agent, step)
            case _:
                raise WakelineError(f"the memory actor cannot handle {request.type}")
        if isinstance(event, events.TaskRefused):
            return Outcome([("refusals", event)])
        stream = memory_stream(asked.scope)
        return Outcome([(stream, event), (session, EntryMarked(event.id))], {stream: view.version, session: step - 1})

    def _recorded(
        self, view: Entries, entry: Entry, id: str, agent: str, step: int
    ) -> events.EntryRecorded | events.NoteMerged:
        for older in map(view.named, entry.supersedes):
            if older.kind == TASK:
                raise WakelineError(f"{older.id} is a task")
            if older.superseded_by in view.items:
                raise WakelineError(f"{older.superseded_by} has superseded {older.id} already")
        for blocker in entry.blockers:
            view.named(blocker, TASK)
        if entry.kind == NOTE and not entry.supersedes and (twin := self._twin(view, entry)):
            fuller = max((twin.entry.text, entry.text), key=lambda text: len(self._gist(text)))
            return events.NoteMerged(twin.id, fuller, entry.about)
        held = view.held_by(self.log, agent)
        return events.EntryRecorded(id, entry, agent, step, held[-1].id if held else None)

    def _twin(self, view: Entries, entry: Entry) -> Item | None:
        """The same words about another symbol are another fact."""
        from ...kernels.memory.likeness import says_the_same

        subjects = {(anchor.path, anchor.symbol) for anchor in entry.about}
        for note in view.live(NOTE):
            theirs = {(anchor.path, anchor.symbol) for anchor in note.entry.about}
            is_same_subject = not subjects or not theirs or subjects & theirs
            if is_same_subject and says_the_same(self._gist(note.entry.text), self._gist(entry.text)):
                return note
        return None

    def _gist(self, text: bytes) -> list[str]:
        from ...kernels.memory.likeness import gist

        if text not in self._gists:
            self._gists[text] = gist(get_prose(self.log.blobs, text))
        return self._gists[text]
