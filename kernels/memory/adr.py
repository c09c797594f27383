"""Reads architecture decision records, as MADR, adr-tools, log4brains and people write them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

MADR, BULLETS, NYGARD = "madr", "bullets", "nygard"
"""Where the status is: in front matter, in a list under the title (MADR 2, log4brains), or in a section."""
SUPERSEDED = "superseded"
DECISION_CHARACTERS_MAX = 400
DECISION_ANCHORS = ("#decision", "#decisions", "#decision-outcome")

NUMBERED = re.compile(r"(?P<prefix>adr[-_ ]?)?(?P<number>\d{1,8})(?P<separator>[-_ .])", re.IGNORECASE)
_FOLDER = re.compile(r"(^|/)(adrs?|([a-z]+[-_ ])*decisions?([-_ ](records?|log))?)/", re.IGNORECASE)
_NOT_A_RECORD = re.compile(
    r"(readme|_?index|toc|([0nx]+[-_])?(m?adr[-_])?([0nx]+[-_])?template([-_](minimal|bare|short|long|full))*)\.\w+",
    re.IGNORECASE,
)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_NOT_PROSE = re.compile(r"<!--.*?(-->|\Z)|^ {0,3}(```|~~~).*?(^ {0,3}\2|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^ {0,3}(?:(#{1,6})[ \t]+(.+)|([^\s*|-].*)\n(=+|-{2,})[ \t]*)$", re.MULTILINE)
_TITLE_NUMBER = re.compile(
    r"(adr[-_ #]*\d+\s*[-\u2013\u2014.:]?|\d+\s*[.:]|\d+ [-\u2013\u2014]|0\d+)\s+", re.IGNORECASE
)
_DECORATION = re.compile(r"^[\W_]+|[*`]+|(?<!\w)_+|(?<!_)_++(?!\w)")
_STATUS_FIELD = re.compile(r"status\s*[:|=]\s*(.*)", re.IGNORECASE)
_RETIRED = (SUPERSEDED, "deprecated", "rejected", "withdrawn", "obsolete", "retired", "abandoned", "declined")
_UNDECIDED = ("proposed", "draft", "pending", "on hold", "rejected", "withdrawn", "abandoned", "declined")
_STATUS = re.compile(rf"(accepted|approved|{'|'.join(_RETIRED + _UNDECIDED)})\b")
_MISSPELT = re.compile(r"super[sc]ee?d")
_IN_PART = re.compile(r"\b(partly|partially|in part|parts of|not)\b", re.IGNORECASE)
_RELATION = re.compile(
    r"(?P<passive>(super[sc]ee?ded|replaced)[ _-]?by)|super[sc]ee?des|replaces(?=\W*(\[|adr|\d{3}))", re.IGNORECASE
)
_OPENING = re.compile(r"(this (adr|decision|record) )?(is |was |has been )?", re.IGNORECASE)
_REFERENCE = re.compile(
    r"\[[^\]\n]{0,300}\]\(<?(?P<link>[^)>#\n]{0,300})[^)\n]{0,300}\)"
    r"|(?<![\w-])\d{4}-\d\d-\d\d(?![\w-])|(?<![\w./-])(?P<name>(adr[-_ #]{0,2})?\d[\w-]*)",
    re.IGNORECASE,
)


class Adr(msgspec.Struct, frozen=True):
    path: str
    line: int
    title: str
    heading: str
    """The title as it is written, with any number."""
    status: str | None
    decision: str
    style: str
    text: str
    supersedes: tuple[str, ...] = ()
    superseded_by: tuple[str, ...] = ()
    """These two are references as written, until `linked` makes paths of them."""

    @property
    def is_live(self) -> bool:
        return self.status not in _RETIRED


def is_likely_place(path: str) -> bool:
    return bool(_FOLDER.search(path) or NUMBERED.match(posixpath.basename(path)))


def number_of(name: str) -> int | None:
    found = NUMBERED.match(f"{posixpath.basename(name).replace('#', '')}.")
    return int(found["number"]) if found else None


def parse(path: str, source: str) -> Adr | None:
    """None if the file is something else."""
    name, text = posixpath.basename(path), re.sub(r"\r\n?", "\n", source).replace("\xa0", " ")
    front = _FRONT_MATTER.match(text)
    # Line ends are kept, so that the title's line can be counted.
    body = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    body = _NOT_PROSE.sub(lambda hidden: "\n" * hidden[0].count("\n"), body)
    line, heading, sections = _outline(body)
    fields = re.sub(r"\n[ \t]*- ", " ", front[1] if front else "").split("\n")
    style, stated = _status_lines(fields, sections)
    decision = next((each for title, each in sections.items() if re.fullmatch(r"decisions?( outcome)?", title)), None)
    has_context = any(title.startswith("context") for title in sections)
    is_numbered, is_filed = bool(NUMBERED.match(name)), bool(_FOLDER.search(path))
    signs = (
        is_numbered + is_filed + bool(stated) + has_context + (decision is not None) + ("decision outcome" in sections)
    )
    is_record = signs >= 2 if is_filed else signs >= 3 and decision is not None
    if not is_record or not text.strip() or _NOT_A_RECORD.fullmatch(name):
        return None
    titled = next((each.partition(":")[2].strip(" \"'") for each in fields if each.lower().startswith("title:")), "")
    heading = heading or titled or posixpath.splitext(name)[0]
    title = heading[number.end() :] if (number := _TITLE_NUMBER.match(heading)) else heading
    older, newer = _relations(stated, [*fields, *body.split("\n")])
    summary = " ".join((decision or "").split())[:DECISION_CHARACTERS_MAX]
    return Adr(path, line, title, heading, _status(stated), summary, style, text, older, newer)


def linked(records: Sequence[Adr]) -> list[Adr]:
    """Either of two records may say that one supersedes the other. A record that is only proposed supersedes none."""
    pairs: set[tuple[str, str]] = set()
    for record in records:
        pairs |= {(record.path, newer) for newer in _resolved(record, record.superseded_by, records)}
        if record.status not in _UNDECIDED:
            pairs |= {(older, record.path) for older in _resolved(record, record.supersedes, records)}
    found = []
    for record in records:
        newer = tuple(sorted(newer for older, newer in pairs if older == record.path))
        older = tuple(sorted(older for older, newer in pairs if newer == record.path))
        status = SUPERSEDED if newer or record.superseded_by else record.status
        found.append(replace(record, status=status, supersedes=older, superseded_by=newer))
    return found


def _outline(body: str) -> tuple[int, str, dict[str, str]]:
    """The title's line, the title, and the text under each other heading. What is under none of those is at ""."""
    headings = list(_HEADING.finditer(body))
    line, title, sections = 1, "", {"": body[: headings[0].start() if headings else None]}
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        words = (heading[2] or heading[3]).strip().rstrip("#").strip()
        under = body[heading.end() : following.start() if following else None]
        name = _plain(words).lower().lstrip("0123456789. ").rstrip(": ")
        if heading is headings[0] and (heading[1] == "#" or not re.match(r"(status|context|decision)\b", name)):
            line, title = body.count("\n", 0, heading.start()) + 1, words
            sections[""] += under
        elif field := _STATUS_FIELD.match(_plain(words)):
            sections.setdefault("status", f"{field[1]}\n{under}")
        else:
            sections.setdefault(name, under)
    return line, title, sections


def _status_lines(fields: list[str], sections: dict[str, str]) -> tuple[str, list[str]]:
    uncommented = [each for each in fields if not each.startswith(("#", " "))]
    for style, lines in ((MADR, uncommented), (BULLETS, f"{sections['']}\n{sections.get('metadata', '')}".split("\n"))):
        if field := next(filter(None, (_STATUS_FIELD.match(_plain(each)) for each in lines)), None):
            return style, [_plain(field[1])]
    stated = list(filter(None, map(_plain, sections.get("status", "").split("\n"))))
    return (MADR if "decision outcome" in sections and not stated else NYGARD), stated


def _status(stated: list[str]) -> str | None:
    """Where a section lists a history, the last entry holds."""
    lines = [_MISSPELT.sub("supersed", each.lower()).lstrip("0123456789-/.:, ") for each in stated]
    lines = [each for each in lines if each and not each.startswith(("supersedes", "amend"))]
    known = [found[1] for each in lines if (found := _STATUS.match(each)) and not _is_partial(each)]
    return known[-1] if known else next((re.sub(r"[^\w ].*| by\b.*", "", each)[:40].strip() for each in lines), None)


def _is_partial(line: str) -> bool:
    return line.startswith(SUPERSEDED) and bool(_IN_PART.search(line.partition("[")[0]))


def _relations(stated: list[str], lines: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Outside the status, a line counts only if it starts with the relation: prose may be about other records."""
    older: list[str] = []
    newer: list[str] = []
    in_status = set(stated)
    for line in dict.fromkeys([*stated, *(_plain(each) for each in lines if _RELATION.search(each))]):
        found, opening = list(_RELATION.finditer(line)), _OPENING.match(line)
        if found and (line in in_status or (opening and opening.end() == found[0].start())):
            for relation, following in zip(found, [*found[1:], None], strict=False):
                named = line[relation.end() : following.start() if following else None]
                if not _IN_PART.search(line[: relation.start()] + named.partition("[")[0]):
                    (newer if relation["passive"] else older).extend(_references(named))
    return tuple(older), tuple(newer)


def _references(text: str) -> Iterator[str]:
    """The list that the text starts with. A number further on in a sentence names no record."""
    end = 0
    for found in _REFERENCE.finditer(text):
        if not re.fullmatch(
            r"(?:[\W_]|\b(?:and|adr|the|decision|record)s?\b)*", text[end : found.start()], re.IGNORECASE
        ):
            return
        end = found.end()
        if reference := found["link"] or found["name"]:
            yield unquote(reference.strip())


def _resolved(record: Adr, references: Sequence[str], records: Sequence[Adr]) -> Iterator[str]:
    """By path, else by name, else by number; and of several, the one in the same folder."""
    for reference in references:
        folder, others = posixpath.dirname(record.path), [each.path for each in records if each is not record]
        path, stem, number = posixpath.normpath(f"{folder}/{reference}"), _stem(reference), number_of(reference)
        found = [each for each in others if each.lower() == path.lower().lstrip("/")]
        found = found or [each for each in others if _stem(each) == stem]
        found = found or [each for each in others if number is not None and number_of(each) == number]
        found = [each for each in found if posixpath.dirname(each) == folder] or found
        yield from found if len(found) == 1 else ()


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].lower()


def _plain(line: str) -> str:
    return _DECORATION.sub("", line).strip(" \t\"'|")
