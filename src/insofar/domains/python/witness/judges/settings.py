"""Settings that are weak whatever the input is."""

from __future__ import annotations

from insofar.domains.python.witness.evaluator.values import Value
from insofar.domains.python.witness.judges.evidence import Evidence


def is_weak_hash(name: Value) -> bool:
    short = name.lower().replace("-", "").rpartition(":")[2] if isinstance(name, str) else ""
    return short in ("md2", "md4", "md5", "sha", "sha1")


def hash_function(evidence: Evidence) -> str | None:
    name = getattr(evidence.value, "name", evidence.value)
    parts = name.split(".") if isinstance(name, str) else []
    return next((f"hashes with {part}" for part in parts if is_weak_hash(part)), None)
