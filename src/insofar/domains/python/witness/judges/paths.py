"""Paths: the payload must arrive at its own target, outside the base that it was put under."""

from __future__ import annotations

import posixpath
import re

from insofar.domains.python.witness.judges.evidence import Evidence
from insofar.domains.python.witness.judges.origins import base_of

CWD = "/srv/app"
# Between a link's name and its target, as `tar` lists them.
LINK = " -> "
_ON_FOLDERS = re.compile(r"rmtree|listdir|scandir|walk|copytree|chmod|chown|extractall")


def absolute(path: str) -> str:
    return "/" + posixpath.normpath(posixpath.join(CWD, path)).lstrip("/")


def _is_inside(path: str, folder: str) -> bool:
    return posixpath.commonpath([absolute(path), absolute(folder)]) == absolute(folder)


def _is_aimed(path: str, marker: str) -> bool:
    """Whether this is a file that the payload named, and not just one with the payload in it."""
    return bool(re.match(rf"/(etc|tmp)/{marker}|.*-{marker}/{marker}", absolute(path)))


def _is_next_door(evidence: Evidence) -> bool:
    """Whether one step up was put under a base. A base that an input named may be left that far."""
    texts = [each.text for each in evidence.inputs if each.text]
    if not any(f"../{evidence.marker}" in text for text in texts):
        return False
    base = base_of(evidence, evidence.marker)
    return base is not None and not any(text in base.text for text in texts)


def _escape(evidence: Evidence, verb: str, needs_join: bool = False) -> str | None:
    path, needle = evidence.text, evidence.marker
    if "\0" in path:
        return None
    if not _is_aimed(path, needle):
        if any(".." in each.split("/") for each in evidence.project.constants):
            return None
        if not _is_next_door(evidence):
            # With no slash to spare, `..` still reaches a file or a folder that the program names.
            needle = ".."
            matters = _ON_FOLDERS.search(evidence.callee) or "../" in path
            if not matters or all(each.text != needle for each in evidence.inputs):
                return None
    base = base_of(evidence, needle)
    if base is None:
        is_chosen = needle == ".." or evidence.from_caller or needs_join
        return None if is_chosen else f"{verb} {evidence.shown(absolute(path))}"
    folder = posixpath.dirname(base.text) or "."
    if _is_inside(path, folder) or (needs_join and not base.is_joined):
        return None
    return f"{verb} {evidence.shown(absolute(path))}, outside {evidence.shown(folder)}"


def opened(evidence: Evidence) -> str | None:
    return _escape(evidence, "opens" if evidence.callee == "open" else "acts on")


def created(evidence: Evidence) -> str | None:
    return _escape(evidence, "creates")


def returned(evidence: Evidence) -> str | None:
    return _escape(evidence, "returns", needs_join=True)


def archive(evidence: Evidence) -> str | None:
    """The value lists the members in order, and the callee is the folder that they go to."""
    links: dict[str, str] = {}
    for member in evidence.value:
        name, is_link, target = member.partition(LINK)
        first, _, rest = name.partition("/")
        place = posixpath.join(evidence.callee, links.get(first, first) + "/" + rest)
        if is_link:
            links[name] = target
        elif _is_aimed(place, evidence.marker) and not _is_inside(place, evidence.callee):
            return f"writes {evidence.shown(absolute(place))}, outside the folder it unpacks to"
    return None
