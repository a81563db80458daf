"""A judge reads the concrete value at a sink, and says what the payload does there, or None.

They share no code with the readers that proofs rest on, so that each is a check on the other.
"""

from __future__ import annotations

from collections.abc import Callable

from insofar.domains.python.witness.judges import (
    code,
    commands,
    paths,
    queries,
    settings,
    slowness,
    web,
)
from insofar.domains.python.witness.judges.evidence import Evidence

__all__ = ["JUDGES", "Evidence"]

# By the role of the value, and then by rule.
JUDGES: dict[str, dict[str, Callable[[Evidence], str | None]]] = {
    "shell": {
        "shell-injection": commands.shell_runs_payload,
        "program-injection": commands.shell_runs_payload,
        "option-injection": commands.shell_takes_option,
    },
    "argv": {
        "program-injection": commands.list_runs_payload,
        "shell-injection": commands.list_runs_payload,
        "option-injection": commands.list_takes_option,
    },
    "fed": dict.fromkeys(("program-injection", "shell-injection"), commands.fed_runs_payload),
    "program": {"program-injection": commands.is_chosen_program},
    "code": {"code-injection": code.python},
    "module": {"code-injection": code.module},
    "template": {"template-injection": code.template},
    "serialized": {"unsafe-deserialization": code.serialized},
    "xml": {"xml-entities": code.internal_entity},
    "external-xml": {"xml-entities": code.external_entity},
    "regex": {"regex-complexity": slowness.pattern},
    "sql": {"sql-injection": queries.sql},
    "xpath": {"xpath-injection": queries.xpath},
    "ldap": {"ldap-injection": queries.ldap_filter},
    "ldap_dn": {"ldap-injection": queries.ldap_name},
    "path": {"path-traversal": paths.opened},
    "new_folder": {"path-traversal": paths.created},
    "result": {"path-traversal": paths.returned},
    "archive": {"archive-extraction": paths.archive},
    "html": {"html-injection": web.html},
    "header": {"header-injection": web.header},
    "redirect": {"open-redirect": web.redirect},
    "fetch": {"request-forgery": web.fetch},
    "host": {"request-forgery": web.host},
    "hash": {"weak-hash": settings.hash_function},
}
