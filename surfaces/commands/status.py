"""Say where each actor runs, on Ray or embedded in the command that needs it, and what depth each language gets.

Example: wakeline status --json
"""

import argparse

from ...events.log import Log
from ...kernels.languages import CALL_GRAPH, MANIFEST, all_languages
from ...workspace.store import Store
from ..answer import Answer, Section
from ..hosting import hosting


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> Answer:
    store = Store.locate(args.store)
    log = Log.open(store.log_folder)
    answer = hosting(store, log)
    answer.sections.append(languages_section())
    return answer


def languages_section() -> Section:
    languages = (each for each in all_languages().values() if each.depth != MANIFEST)
    rows = [{"name": each.name, "depth": each.depth, "suffixes": list(each.suffixes)} for each in languages]
    rows.sort(key=lambda row: (row["depth"] != CALL_GRAPH, row["name"]))
    return Section("languages", rows, lambda row: f"{row['name']}: {row['depth']}", "languages:", whole=True)
