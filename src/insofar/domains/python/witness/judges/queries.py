"""SQL, XPath and LDAP: the payload's tokens must be the query's own, outside every literal."""

from __future__ import annotations

import re

from insofar.domains.python.witness.judges.evidence import Evidence

_SQL = re.compile(r"""(?s)'(?:[^']|'')*+'|"(?:[^"]|"")*+"|`[^`]*`|--[^\n]*|/\*.*?\*/|\w+|\S""")
_XPATH = re.compile(r"""'[^']*'|"[^"]*"|\w+|\S""")


def _has_new_condition(tokens: list[str], marker: str) -> bool:
    if {"'", '"', "`"} & set(tokens):
        return False
    code = " ".join("''" if _is_other_literal(token, marker) else token for token in tokens)
    tests = (f" or '{marker}' = ", f' or "{marker}" = ', f" or 1 = 1 /*{marker}*/")
    return any(test in code.lower() for test in (*tests, f" or not ( {marker} )"))


def _is_other_literal(token: str, marker: str) -> bool:
    is_literal = token.startswith(("'", '"', "`", "--", "/*"))
    return is_literal and token.lower().strip("'\"/*") != marker


def sql(evidence: Evidence) -> str | None:
    changed = _has_new_condition(_SQL.findall(evidence.text), evidence.marker)
    return f"runs the query {evidence.shown()}" if changed else None


def xpath(evidence: Evidence) -> str | None:
    changed = _has_new_condition(_XPATH.findall(evidence.text), evidence.marker)
    return f"runs the query {evidence.shown()}" if changed else None


def ldap_filter(evidence: Evidence) -> str | None:
    changed = re.search(rf"(?<!\\)\({evidence.marker}=\*", evidence.text)
    return f"searches with the filter {evidence.shown()}" if changed else None


def ldap_name(evidence: Evidence) -> str | None:
    changed = re.search(rf"(?<!\\),ou={evidence.marker}\b", evidence.text)
    return f"uses the entry {evidence.shown()}" if changed else None
