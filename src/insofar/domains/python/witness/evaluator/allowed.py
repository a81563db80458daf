"""All of the real standard library that an evaluated program can reach. None of it has effects."""

from __future__ import annotations

import ast
import builtins
import collections
import enum
import importlib
import io
import re
import shlex
import types
from functools import cache
from pathlib import PurePosixPath

from insofar.domains.python.witness.evaluator.values import Value

_NAMES = {
    "builtins": """abs all any ascii bin bool bytearray bytes chr classmethod complex dict divmod
        enumerate filter float frozenset hex int iter len list map max min next object oct ord pow
        property range repr reversed round set slice sorted staticmethod str sum tuple zip
        Ellipsis NotImplemented""",
    "ast": """walk dump unparse literal_eval iter_child_nodes iter_fields get_docstring
        fix_missing_locations copy_location NodeVisitor NodeTransformer""",
    "base64": """b64decode b64encode urlsafe_b64decode urlsafe_b64encode standard_b64decode
        standard_b64encode b32decode b32encode b16decode b16encode decodebytes encodebytes""",
    "binascii": "hexlify unhexlify a2b_hex b2a_hex a2b_base64 b2a_base64 crc32 Error",
    "collections": "OrderedDict defaultdict Counter deque",
    "copy": "copy deepcopy",
    "datetime": "date datetime time timedelta timezone",
    "enum": "Enum IntEnum StrEnum auto unique",
    "functools": "reduce",
    "getopt": "getopt GetoptError",
    "hashlib": "algorithms_guaranteed",
    "hmac": "compare_digest",
    "html": "escape unescape",
    "io": "StringIO BytesIO",
    "ipaddress": """ip_address ip_network IPv4Address IPv6Address IPv4Network IPv6Network
        AddressValueError""",
    "itertools": "chain islice zip_longest takewhile dropwhile groupby starmap",
    "json": "loads dumps JSONDecodeError",
    "keyword": "iskeyword kwlist",
    "math": "ceil floor sqrt log log2 log10 exp sin cos tan isnan isinf isfinite fabs pi e inf",
    "operator": """add sub mul truediv floordiv mod pow neg pos eq ne lt le gt ge not_ xor and_ or_
        itemgetter""",
    "os": "fspath",
    "os.path": """basename dirname split splitext splitdrive normpath normcase isabs commonpath
        commonprefix sep pardir curdir""",
    "re": """compile match fullmatch search findall finditer split sub subn escape error Pattern
        Match A ASCII I IGNORECASE M MULTILINE S DOTALL X VERBOSE U UNICODE""",
    "secrets": "compare_digest",
    "shlex": "quote join",
    "string": """ascii_letters ascii_lowercase ascii_uppercase digits hexdigits octdigits
        punctuation printable whitespace capwords Template""",
    "textwrap": "dedent indent",
    "types": "SimpleNamespace",
    "unicodedata": "normalize category",
    "urllib.parse": """quote quote_plus unquote unquote_plus unquote_to_bytes urlencode urlparse
        urlsplit urlunparse urlunsplit urljoin urldefrag parse_qs parse_qsl""",
    "uuid": "UUID",
}
_ALLOWED = {module: frozenset(names.split()) for module, names in _NAMES.items()}

# Every public attribute of these may be read, but for those that `_HIDDEN` names.
_OPEN_TYPES: tuple[type, ...] = (
    *(str, bytes, bytearray, int, bool, float, complex, list, tuple, dict, set, frozenset, range),
    *(collections.OrderedDict, collections.defaultdict, collections.Counter, collections.deque),
    *(re.Pattern, re.Match, property, slice, enum.Enum, types.SimpleNamespace, type({}.keys())),
)
_OPEN_MODULES = frozenset({"ast", "datetime", "ipaddress", "urllib.parse", "uuid", "string"})
_HIDDEN = frozenset(
    {"scanner", "now", "utcnow", "today", "astimezone", "timestamp", "fromtimestamp", "strftime"}
    | {"hosts", "subnets", "address_exclude", "with_traceback", "obj", "default_factory"}
)
_BUFFER = "read readline readlines write writelines getvalue close flush tell"
_LISTED: dict[type, frozenset[str]] = {
    kind: frozenset(names.split())
    for kind, names in {
        types.GeneratorType: "send",
        io.StringIO: _BUFFER,
        io.BytesIO: _BUFFER,
        PurePosixPath: """name suffix suffixes stem parent parents parts root anchor drive as_posix
            is_absolute is_relative_to relative_to with_name with_suffix with_stem joinpath""",
    }.items()
}
# Since Python 3.8 these only test a Constant, and since 3.12 they warn.
_OLD_NODES: dict[str, tuple[type, ...]] = {
    "Num": (int, float, complex),
    "Str": (str,),
    "Bytes": (bytes,),
    "NameConstant": (bool, type(None)),
    "Ellipsis": (type(...),),
}

MISSING = object()


class OldNode:
    """`ast.Num` and its like."""

    def __init__(self, kinds: tuple[type, ...]) -> None:
        self.kinds = kinds


def _parse(source: Value, filename: Value = None, mode: str = "exec") -> ast.AST:
    """With a name, the parser would open that file to quote the line of an error."""
    return ast.parse(source, mode=mode)


def _split(s: Value, comments: bool = False, posix: bool = True) -> list[str]:
    """Given None, Python 3.11 would read standard input."""
    return shlex.split(str.__str__(s), comments, posix)


_NARROWED = {"ast.parse": _parse, "shlex.split": _split}


@cache
def pure(name: str) -> Value:
    """The real object with this dotted name, or MISSING if it is not allowed."""
    module, _, attribute = name.rpartition(".")
    if name in _NARROWED:
        return _NARROWED[name]
    if attribute in _ALLOWED.get(module, ()):
        real = importlib.import_module("posixpath" if module == "os.path" else module)
        return getattr(real, attribute)
    if module == "ast" and attribute in _OLD_NODES:
        return OldNode(_OLD_NODES[attribute])
    found = vars(ast if module == "ast" else builtins).get(attribute)
    wanted = {"ast": ast.AST, "builtins": BaseException}.get(module)
    return found if wanted and isinstance(found, type) and issubclass(found, wanted) else MISSING


def is_pure_module(name: str) -> bool:
    return name in _ALLOWED or name == "urllib"


def may_construct(kind: type) -> bool:
    return (
        issubclass(kind, BaseException | ast.AST | PurePosixPath)
        or pure(f"{kind.__module__.removeprefix('_')}.{kind.__name__}") is kind
    )


def may_read(kind: type, name: str) -> bool:
    """Whether a program may have this attribute of a type that is not its own."""
    if name in _HIDDEN or (name.startswith("_") and name not in ("_replace", "_asdict", "_fields")):
        return False
    return (
        kind in _OPEN_TYPES
        or kind.__module__ in _OPEN_MODULES
        or issubclass(kind, BaseException)
        or name in _LISTED.get(kind, ())
    )
