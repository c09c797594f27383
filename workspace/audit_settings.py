"""The table `[audit]` of a store's settings."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec

from ..errors import WakelineError
from ..kernels.cron import next_tick
from .settings import STORE_SETTINGS_FILE, store_table
from .store import Store

DAYS_MAX = 36_500


class AuditSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    key: str = ""
    checkpoint_file: str = ""
    checkpoint_repository: str = ""
    checkpoint_ref: str = "refs/wakeline/checkpoints"
    schedule: str = "0 * * * *"
    retain_days: Annotated[float, msgspec.Meta(ge=0, le=DAYS_MAX)] | None = None

    @classmethod
    def of(cls, store: Store) -> Self:
        settings = store_table(store.root, "audit", cls)
        try:
            if next_tick(settings.schedule, 0) is None:
                raise ValueError("it never comes")
        except ValueError as error:
            file = store.root / STORE_SETTINGS_FILE
            raise WakelineError(f"{file}: [audit]: `schedule` is not a cron schedule: {error}") from error
        return settings

    def path_of(self, name: Literal["key", "checkpoint_file", "checkpoint_repository"], store: Store) -> Path | None:
        """A relative one starts at the settings' file."""
        typed = getattr(self, name).strip()
        return Path(os.path.normpath(store.root / os.path.expanduser(typed))) if typed else None
