import ast
import subprocess
import sys

import pytest

from insofar.domains.python.semantics import tables
from insofar.domains.python.semantics.signatures import Dotted, Result, Role


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("posixpath.join", "os.path.join"),
        ("posixpath.sep", "os.sep"),
        ("flask.Markup.escape", "markupsafe.escape"),
        ("Cryptodome.Cipher.AES.new", "Crypto.Cipher.AES.new"),
        ("builtins.IOError", "builtins.OSError"),
        ("posixpathological.join", "posixpathological.join"),
    ],
)
def test_aliases_resolve_by_whole_parts(written, meant):
    assert tables.canonical(written) == meant


def test_a_method_is_not_found_through_its_class():
    """`Cursor.execute(cursor, text)` would put the role for SQL on the cursor."""
    assert tables.lookup("sqlite3.Cursor.execute") is None
    assert tables.member("sqlite3.Cursor", "execute").roles == {"sql": (Role("sql"),)}
    assert tables.lookup("datetime.datetime.now") == tables.member("datetime.datetime", "now")


def test_members_come_from_the_nearest_class():
    assert tables.member("io.StringIO", "read").name == "io.TextIOBase.read"
    assert tables.member("io.StringIO", "close").name == "io.IOBase.close"
    assert tables.member("io.StringIO", "detach") is None
    assert tables.setter("flask.Response", "location").roles == {"value": (Role("redirect"),)}
    assert tables.setter("flask.Response", "headers") is None


def test_a_role_on_the_receiver_is_not_a_parameter():
    entry = tables.member("pathlib.Path", "symlink_to")
    assert entry.roles == {"self": (Role("path"),), "target": (Role("path"),)}
    assert [each.arg for each in entry.parameters.args] == ["target", "target_is_directory"]


def test_choices_defaults_results_and_options_are_parsed():
    extract = tables.member("tarfile.TarFile", "extractall")
    choices = ("data", Dotted("tarfile.data_filter"))
    assert extract.roles["filter"] == (Role("oneof", "archive-extraction", choices),)
    assert ast.literal_eval(extract.parameters.kw_defaults[-1]) is None
    assert tables.member("subprocess.CompletedProcess", "stdout").result == Result(
        "union", (Result("text"), Result("blob"), Result("none"))
    )
    assert tables.lookup("os.sep").result == Result("literal", value="/")
    assert tables.lookup("pickle.load").breaks == "unsafe-deserialization"
    escape = tables.lookup("html.escape")
    assert escape.stable and escape.result.text.endswith(";)*")


def test_classes_and_namespaces():
    assert tables.subclass_of("io.UnsupportedOperation", "builtins.ValueError")
    assert not tables.subclass_of("builtins.KeyboardInterrupt", "builtins.Exception")
    assert tables.is_namespace("xml.etree") and not tables.is_namespace("os.system")


@pytest.mark.parametrize("name", ["", "OS", "../library/os", "os\0", "ctypes"])
def test_other_names_have_no_table(name):
    assert not tables.has_table(name)
    assert tables.lookup(f"{name}.system") is None


def test_only_the_tables_that_are_named_are_read():
    program = f"""
import sys
sys.path[:] = {sys.path!r}
from insofar.domains.python.semantics import tables
sys.addaudithook(lambda event, arguments: event == "open" and print(arguments[0].split("/")[-1]))
tables.lookup("os.system"), tables.lookup("os.path.join")
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout.split() == ["os.api"]
