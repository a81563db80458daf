import ast
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from insofar.core.domain import Source
from insofar.domains.python.witness.evaluator.limits import Budget
from insofar.domains.python.witness.evaluator.values import GiveUp, Simulated
from insofar.domains.python.witness.files import Project
from insofar.domains.python.witness.world.state import Setting, World


def evaluate(text):
    project = Project([Source("main.py", "", text)])
    world = World(Setting(project, {}, {}), {}, Budget(time.monotonic() + 600))
    return world.load(project.main, "main", project.main.tree.body).scope.variables.get("result")


def read_features():
    text = (Path(__file__).parent / "witness_features.txt").read_text(encoding="utf-8")
    for case in text.split("\n=== ")[1:]:
        name, _, program = case.partition("\n")
        yield pytest.param(program, id=name)


@pytest.mark.parametrize("program", list(read_features()))
def test_the_evaluator_agrees_with_cpython(program):
    real = {"__name__": __name__}
    exec(program, real)
    assert repr(evaluate(program)) == repr(real["result"])


@pytest.mark.parametrize(
    "program",
    [
        "9 ** 9 ** 9",
        "pow(9, 9 ** 9)",
        "1 << 10 ** 10",
        "'a' * 10 ** 10",
        "[0] * 10 ** 10",
        "'a'.zfill(10 ** 10)",
        "list(map(bytes, [10 ** 10]))",
        "sum(range(10 ** 12))",
        "round(1, -10 ** 9)",
        "f'{1:9999999999}'",
        "'{:{}}'.format(1, 10 ** 10)",
        "'%9999999999d' % 1",
        "'%*d' % (10 ** 10, 1)",
        "a = 'a' * 10 ** 5; a.replace('a', a)",
        "a = 'a' * 10 ** 5; a.join(a)",
        "a = [1]; a.extend(iter(a))",
        "list(iter(int, 1))",
        "while True: pass",
        "def f(): f()\nf()",
        "a = 'a'\nwhile True: a += a",
        "a = 2\nwhile True: a *= a",
        "a = ()\nfor _ in range(99): a = (a, a)\n{a}",
        "a = []\nfor _ in range(99): a = [a, a]\nstr(a)",
        "import ast\na = ast.Name('a')\nfor _ in range(99): a = ast.Tuple([a, a])\nast.dump(a)",
        "import ipaddress; list(ipaddress.ip_network('::/0'))",
        "import re; re.match('(a+)+$', 'a' * 60 + '!')",
        "import re; re.compile('(a|aa)*b').search('a' * 90)",
        "import re; re.sub('.*.*.*.*.*x', '', 'a' * 5000)",
        "while True:\n try: 'a' * 10 ** 10\n except BaseException: pass\n finally: continue",
    ],
)
def test_costly_work_is_refused(program):
    with pytest.raises(GiveUp):
        evaluate(program)


@pytest.mark.parametrize(
    "expression",
    [
        "().__class__.__base__",
        "object.__subclasses__()",
        "str.mro()",
        "f.__globals__",
        "getattr(f, '__code__')",
        "getattr(f, 'machine', None).host",
        "len.function",
        "'{0.__globals__}'.format(f)",
        "str.format('{0.__globals__}', f)",
        "(x for x in []).gi_frame",
        "type(f)",
        "type('A', (), {})",
        "vars(f)",
        "globals()",
        "__import__('os')",
        "shlex.os",
        "operator.attrgetter('__globals__')(f)",
        "string.Formatter().format('{0.__globals__}', f)",
        "'a'.encode('rot13')",
    ],
)
def test_real_internals_are_out_of_reach(expression):
    try:
        result = evaluate(f"import operator, shlex, string\ndef f(): pass\nresult = {expression}")
    except (GiveUp, AttributeError):
        result = None
    assert result is None or isinstance(result, Simulated)


def test_a_search_has_no_effects(tmp_path):
    program = textwrap.dedent(
        """
        import ast, os, pathlib, pickle, shutil, sqlite3, subprocess, neighbour
        def work(name):
            open("made", "w").write(name)
            pathlib.Path("kept").unlink()
            shutil.rmtree("folder")
            sqlite3.connect("made.db").execute(name)
            subprocess.run(["touch", "made"])
            os.system("touch made " + name)
            pickle.loads(b"cos\\nmkdir\\n(Vmade\\ntR.")
            exec("open('made', 'w')")
        work("a")
        """
    )
    audited = f"""
        import sys
        from witness_support import witnesses
        seen = set()
        def note(event, arguments):
            if event == "open" and not str(arguments[0]).endswith((".api", ".py", ".pyc")):
                seen.add(event)
            if event.startswith(("os.", "subprocess.", "shutil.", "sqlite3.", "pickle.")):
                seen.add(event)
        sys.addaudithook(note)
        found = witnesses("shell-injection", {program.replace('work("a")', "")!r})
        witnesses("shell-injection", {program!r})
        print((len(found), sorted(seen - {{"os.listdir"}}), "neighbour" in sys.modules))
    """
    (tmp_path / "folder").mkdir()
    (tmp_path / "kept").touch()
    (tmp_path / "neighbour.py").write_text("open('made', 'w')")
    here = Path(__file__).parent
    done = subprocess.run(
        [sys.executable, "-B", "-c", textwrap.dedent(audited)],
        cwd=tmp_path,
        env={"PYTHONPATH": f"{here}:{here.parents[1] / 'src'}"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert ast.literal_eval(done.stdout) == (1, [], False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder", "kept", "neighbour.py"]
