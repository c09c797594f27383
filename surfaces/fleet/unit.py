"""A systemd unit that runs `wakeline up`, so that a reboot does not end a schedule."""

import sys

from ...actors.hosts.cluster import START_SECONDS, joined_address
from ...actors.hosts.presence import SUPERVISOR, lock_file
from ...errors import WakelineError
from ...workspace.store import Store

_TEMPLATE = """\
[Unit]
Description=Wakeline's actors, which run the schedules of its fleets

[Service]
Type=forking
ExecStart={program} up --store {store}{options}
ExecStop={program} down --store {store}
PIDFile={pid_file}
TimeoutStartSec={seconds}
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target
"""


def unit_text(program: str, store: str, pid_file: str, options: str = "") -> str:
    """The arguments are in systemd's syntax."""
    return _TEMPLATE.format(
        program=program, store=store, pid_file=pid_file, options=options, seconds=START_SECONDS + 30
    )


def unit_for(store: Store) -> str:
    """For this installation and this store, and for the cluster that it has joined, if any."""
    if not (python_and_store := f"{sys.executable}{store.root}").isprintable() or set(python_and_store) & set("\"'\\"):
        raise WakelineError("a unit cannot name this Python or this store: a path has a quote or a control character")
    python, root, pid_file = (
        str(path).replace("%", "%%") for path in (sys.executable, store.root, lock_file(store, SUPERVISOR))
    )
    options = f" --address {address}" if (address := joined_address(store)) else ""
    return unit_text(f'"{python}" -P -m wakeline', f'"{root.replace("$", "$$")}"', pid_file, options)
