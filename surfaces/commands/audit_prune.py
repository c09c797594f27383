"""Remove source and facts that no checkout has had, and no edit has named, for some days, unless a hold keeps them.

Events, prose and every proof stay. It says what `--at` and `why` lose. Try --dry-run first.

Example: wakeline audit prune --older-than 90
"""

import argparse

from ...errors import WakelineError
from ...workspace.audit_settings import DAYS_MAX, AuditSettings
from ..answer import Answer
from ..proof.opening import opened
from ..proof.retention import prune


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--older-than", metavar="DAYS", type=float, help="default: `retain_days` in [audit]")
    parser.add_argument("--dry-run", action="store_true", help="say what would go, and change nothing")


def run(args: argparse.Namespace) -> Answer:
    store, log, actor = opened(args)
    days = AuditSettings.of(store).retain_days if args.older_than is None else args.older_than
    if days is None or not 0 <= days <= DAYS_MAX:
        raise WakelineError(f"give --older-than, from 0 to {DAYS_MAX} days, or set `retain_days` in [audit]")
    return prune(store, log, actor, days, args.dry_run)
