"""Why a text was not compiled."""


class CompileError(Exception):
    """Neither our emitter nor Dafny's can turn the text into Python."""


class UnsupportedError(Exception):
    """Our emitter is not sure of something. The message names it."""


class GhostError(UnsupportedError):
    """An expression reads something that exists only for the proof."""
