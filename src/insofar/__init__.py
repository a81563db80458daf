"""Proves model-written programs safe, or shows the input that breaks them.

The names in `__all__` are the public API. Every submodule is private and may change.
"""

# Nothing is imported here: `python -m insofar` runs this file while the working folder, which may
# hold the files to check, is still first on the import path.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from insofar.core.domain import Rule, Witness
    from insofar.core.ir import Span
    from insofar.core.results import FileResult, InsofarError, ObligationResult, Report
    from insofar.core.version import VERSION as __version__
    from insofar.engine.check import check
    from insofar.engine.recheck import recheck
    from insofar.engine.registry import explain
else:
    _HOMES = {
        "FileResult": "core.results:FileResult",
        "InsofarError": "core.results:InsofarError",
        "ObligationResult": "core.results:ObligationResult",
        "Report": "core.results:Report",
        "Rule": "core.domain:Rule",
        "Span": "core.ir:Span",
        "Witness": "core.domain:Witness",
        "__version__": "core.version:VERSION",
        "check": "engine.check:check",
        "explain": "engine.registry:explain",
        "recheck": "engine.recheck:recheck",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pkgutil import resolve_name

        return resolve_name(f"{__name__}.{_HOMES[name]}")

    def __dir__() -> list[str]:
        return list(__all__)


__all__ = [
    "FileResult",
    "InsofarError",
    "ObligationResult",
    "Report",
    "Rule",
    "Span",
    "Witness",
    "__version__",
    "check",
    "explain",
    "recheck",
]
