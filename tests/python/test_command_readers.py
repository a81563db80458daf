import re

import pytest
from reader_texts import accepts

from insofar.domains.python.semantics.languages import AllOf, Pattern

ANY = AllOf(())
NAME = Pattern(r"\w[\w.-]*")
DASHES = Pattern(r"[\w.-]+")
NUMBER = Pattern(r"-?[0-9]+")
SAFE, INJECTION, OPTION = "safe", "injection", "option"


def verdict(name, notation, language):
    if not accepts(name, notation, language):
        return INJECTION
    return SAFE if accepts(name + "-options", notation, language) else OPTION


COMMANDS = [
    (SAFE, ANY, "ls -l X | /bin/cat X X | echo X | rm -rf -- X | rm ./X | rm ‹HOST_PATH›/X"),
    (SAFE, ANY, "git commit -am X | grep -r -e X . | ping -c X localhost | tar czf X src"),
    (SAFE, ANY, "tar -czf out.tgz -- X | tool --name=X | git log -- X | find . -name X"),
    (SAFE, ANY, "python3.12 script.py X | ‹PYTHON› -u script.py X | sh -c fixed _ X"),
    (SAFE, ANY, "sudo -n ls X | env A=b timeout 5 cat X | dd if=X | sed -n 1p -- X | grep -eX f"),
    (SAFE, ANY, "cat ‹CHOSEN› | rm -- ‹CONFINED› | rm /srv‹JOIN›X | ls ‹TRUSTED› X"),
    (SAFE, NAME, "rm X | tool -v X | git clone X | ssh X uptime | sudo systemctl restart X"),
    (SAFE, NUMBER, "kill X | tool X | timeout X ls"),
    (SAFE, Pattern(r"https://[\w./-]+"), "git clone X | curl -s X"),
    (OPTION, ANY, "rm X | tool X | rm -X | rm --X | rm X -- | rm .‹JOIN›X | find -- X | tar X"),
    (OPTION, ANY, "git clone -- X | rsync -- X b | make -- X | dd -- X | vim -- X | gcc -- X"),
    (OPTION, ANY, "./ls X | grep -e -- X | rm ‹CHOSEN› | rm ‹CONFINED› | grep --regexpX"),
    (OPTION, DASHES, "tar czf out.tgz X | ssh X uptime | git checkout X | sudo rm X"),
    (OPTION, Pattern("[^-].*", re.S), "gcc X | less X | scp X b | git fetch X | awk 1 X"),
    (INJECTION, NAME, "X | /bin/X | lsX | sh -c X | bash -ec X | sh X | python -c X | python -m X"),
    (
        INJECTION,
        NAME,
        "eval X | ssh host X | sudo X | sudo -u root X | env X | env A=X ls | xargs X",
    ),
    (INJECTION, NAME, "find . -exec ls X ; | awk X | awk -F : X | sed X f | sed -e 1p -e X f"),
    (INJECTION, NAME, "tar xf a --to-command X | tar xf a --to-comm=X | tar -xI X | tar cIf X a"),
    (INJECTION, NAME, "git X | git -c X log | git config a X | git submodule foreach X"),
    (INJECTION, NAME, "ssh -o X host | ssh -oX host | rsync -ave X a b | git clone -u X a"),
    (INJECTION, NAME, "sh +x X | sh -s X | perl -e 1 X | timeout 5 X | nice -n 5 sh -c X"),
    (INJECTION, NAME, "‹TRUSTED› X | tar ‹TRUSTED› X | ‹PYTHON› X | ‹CHOSEN› | pip install X"),
    (INJECTION, NAME, "python -m timeit X | sudo -s ls X | PYTHON.EXE -c X | sed -l 5 X"),
]


@pytest.mark.parametrize(("expected", "language", "commands"), COMMANDS)
def test_argument_lists_and_quoted_lines_agree(expected, language, commands):
    for command in commands.split(" | "):
        command = re.sub(r"(?<!\.E)X", "‹X›", command)
        assert verdict("argv", command.replace(" ", "‹,›"), language) == expected, command
        line = " ".join(f"‹(›{word}‹)›" for word in command.split())
        assert verdict("shell", line, language) == expected, command


@pytest.mark.parametrize(
    ("language", "line"),
    [
        (ANY, "echo ‹(›‹X›‹)› > out.txt 2>&1 && A=b cat <in ‹(›‹X›‹)› | wc -l"),
        (ANY, 'if true; then echo "$(date +%F)" `id` ${A:-b} $B ~/a ‹(›‹X›‹)›; fi'),
        (ANY, "sh -c 'ls \"$1\"' _ ‹(›‹X›‹)›"),
        (ANY, "echo ‹(›‹X›‹)› | python count.py"),
        (ANY, "cat <<EOF\nno untrusted text\nEOF"),
        (Pattern("[^']*"), "echo '‹X›'"),
        (Pattern(r'[^"$`\\]*'), 'echo "‹X›"'),
        (Pattern(".*"), "ls # ‹X›"),
        (NAME, "ls > /srv/logs/‹X›.txt"),
        (NAME, "cat /srv‹JOIN›‹X›"),
    ],
)
def test_safe_lines(language, line):
    assert verdict("shell", line, language) == SAFE


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"echo {before}‹(›«a»‹)›"
            for before in ["\\", "$", "$A", "'", '"', "#", "$(ls ", "`ls "]
        ),
        *(f"echo «a{char}b»" for char in " \t\n;&|<>()$`\\'\"*?[{~#!"),
        *(
            f"ls{separator}«a»"
            for separator in ["; ", " && ", " | ", "\n", " & ", "; ! ", "; A=b "]
        ),
        "echo «a» | sh",
        "echo «a» > >(sh)",
        "echo «a»; $_",
        "echo «a» | sudo bash -x",
        "echo «a» | xargs rm",
        "echo «a» $((1)) | sh",
        "echo a > «b»",
        "echo a > /srv/«../b»",
        "echo a > /«b»",
        "echo «2»>f",
        "2>f «a»",
        ">f «a»",
        "A=«a» ls",
        "$SHELL -c «a»",
        "s\\h -c «a»",
        "'s'h -c «a»",
        "/bin/s? -c «a»",
        "/bin/[s]h -c «a»",
        "{sh,-c} «a»",
        "echo {a,«b»}",
        "cat <<EOF\n«a»\nEOF",
        "(( 1 + «a» ))",
        "echo $(( «a» ))",
        "f() { eval $1; }; f «a»",
        "sh -c 'eval \"$1\"' _ «a»",
        "sh -c '\"$@\"' _ «a»",
        "echo ‹TRUSTED› «a»",
        "echo ‹CHOSEN›",
        "cat /srv‹JOIN›«/bin/sh»",
        "ls # «\n»",
    ],
)
def test_injected_lines(line):
    assert verdict("shell", line, None) == INJECTION


def test_an_empty_word_shifts_the_next():
    maybe_empty = Pattern("[0-9]*")
    assert verdict("shell", "timeout ‹X› ls ‹X›", maybe_empty) == INJECTION
    assert verdict("shell", "grep -e ‹X› -e «-a»", maybe_empty) == OPTION
    assert verdict("shell", "grep -e '‹X›' -e «-a»", maybe_empty) == SAFE


def test_the_option_reader_objects_to_injection_too():
    assert not accepts("shell-options", "echo ‹X›", ANY)
    assert not accepts("argv-options", "sh‹,›-c‹,›‹X›", ANY)
