"""Finds the real objects that the library tables describe."""

import importlib.util
import pkgutil
import warnings
from functools import cache

from insofar.domains.python.semantics import tables

INSTALLED = sorted(name for name in tables.modules() if importlib.util.find_spec(name))

# Other versions of Python or of the package have these, or a project's own settings do.
ELSEWHERE = {
    *(name for name in tables.names("django") if name.startswith("django.conf.settings.")),
    "flask.Markup",
    "flask.escape",
    "jinja2.Markup",
    "jinja2.escape",
    "ssl.wrap_socket",
    "werkzeug.secure_filename",
}

# Classes that only the tables name, each with the nearest real class.
STAND_INS = {
    "Crypto.Cipher.Context": "builtins.object",
    "Crypto.Hash.Context": "builtins.object",
    "Crypto.PublicKey.Key": "Crypto.PublicKey.RSA.RsaKey",
    "Crypto.Signature.Context": "builtins.object",
    "boto3.Client": "botocore.client.BaseClient",
    "cryptography.AuthenticatedCipher": "cryptography.hazmat.primitives.ciphers.aead.AESGCM",
    "cryptography.Context": "builtins.object",
    "cryptography.Key": "builtins.object",
    "cryptography.KeyDerivation": "cryptography.hazmat.primitives.kdf.KeyDerivationFunction",
    "cryptography.Padding": "cryptography.hazmat.primitives.padding.PKCS7",
    "csv.Dialect": "builtins.type",
    "csv.Writer": "_csv.Writer",
    "django.Decorator": "types.FunctionType",
    "hashlib.HASH": "builtins.object",
    "http.server.ResponseBody": "socketserver._SocketWriter",
    "numpy.Values": "builtins.object",
    "os.ScandirIterator": "collections.abc.Iterator",
    "pandas.Values": "builtins.object",
    "pymongo.Store": "builtins.object",
    "shutil.IgnorePatterns": "types.FunctionType",
    "signal.Handler": "builtins.object",
    "sqlalchemy.ColumnCollection": "sqlalchemy.sql.base.ColumnCollection",
    "sys.StandardInput": "io.TextIOWrapper",
    "sys.VersionInfo": "builtins.tuple",
    "threading.Lock": "_thread.LockType",
    "threading.RLock": "_thread.RLock",
    "werkzeug.datastructures.FileMultiDict": "werkzeug.datastructures.MultiDict",
    "zlib.Decompress": "builtins.object",
}


@cache
def real(name):
    """The object of that name, or for a class that only the tables name, its real class."""
    with warnings.catch_warnings(action="ignore"):
        return pkgutil.resolve_name(STAND_INS.get(name, name))


def owner_of(entry):
    """The class whose instances have this member, or None if it needs no instance."""
    owner = entry.name.rpartition(".")[0]
    return owner if tables.lookup(entry.name) is None else None


def results_in(result):
    yield result
    for part in result.parts:
        yield from results_in(part)


def role_names(entry, parameter=None):
    return {
        role.name
        for name, roles in entry.roles.items()
        if parameter in (None, name)
        for role in roles
    }


def positional(entry):
    return [*entry.parameters.posonlyargs, *entry.parameters.args]


def defaults(entry):
    """The default of each parameter that has one, as syntax."""
    found = entry.parameters
    pairs = [
        *zip(reversed(positional(entry)), reversed(found.defaults), strict=False),
        *zip(found.kwonlyargs, found.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default is not None}
