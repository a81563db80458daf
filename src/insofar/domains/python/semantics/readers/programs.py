"""How common programs read their arguments."""

from __future__ import annotations

import enum
import re
from dataclasses import dataclass, replace

from .words import Shape


class Kind(enum.Enum):
    HARMLESS = enum.auto()  # no option does harm, so any argument is data
    ORDINARY = enum.auto()  # operands are data
    RUNNER = enum.auto()  # no argument is data
    WRAPPER = enum.auto()  # the operand is a program, and the rest are its arguments
    INTERPRETER = enum.auto()  # the operand is a script, and the rest are the script's
    FILTER = enum.auto()  # the operand is a script, and the rest are options and files
    REMOTE = enum.auto()  # the operands are code
    SUITE = enum.auto()  # the operand is a subcommand, with a row of its own or else a runner


@dataclass(frozen=True)
class Program:
    """Options are listed with blanks between them.

    The value of an option in `values` is any data, and that of one in `code` is never data. After
    one in `stops`, nothing is. Where it matters which operand is which, an option that is not
    listed, even in `flags`, is taken as one of `stops`. The kind applies after `leading` operands,
    which are data. An untrusted operand may not have a shape in `hazards`.
    """

    kind: Kind = Kind.ORDINARY
    values: str = ""
    code: str = ""
    stops: str = ""
    flags: str = ""
    leading: int = 0
    hazards: tuple[Shape, ...] = ()
    ends_options: bool = True  # honours `--`
    clusters: bool = True  # `-ab` is `-a -b`
    bundles: bool = False  # the first argument is options, even with no dash
    assigns: bool = False  # an operand with `=` is a setting
    keyed: bool = False  # but the value of a setting that the program names is data


_AT = (Shape.AT,)
_HELPER = (Shape.HELPER,)
_REMOTE = (Shape.COLON, Shape.REMOTE, Shape.HELPER)
_PLAIN = Program()
_NO_DASHES = Program(ends_options=False)
_LONG = Program(ends_options=False, clusters=False)
_GIT_TRANSPORT = "--upload-pack --receive-pack --exec --config --template --server-option"

UNKNOWN = Program(
    code="-c -e --command --cmd --eval --exec --execute --script --config --plugin --require",
    clusters=False,
)

_ROWS: dict[str, Program] = {
    "echo, ls, cat, wc, head, tail, true, false, pwd, whoami, id, groups, uname, uptime, df, du, "
    "free, stat, basename, dirname, realpath, readlink, seq, sleep, nl, tac, rev, cut, tr, fold, "
    "paste, comm, cmp, od, hexdump, base64, base32, cksum, md5sum, sha1sum, sha224sum, sha256sum, "
    "sha384sum, sha512sum, b2sum, which, whereis, who, w, ps, pgrep, pidof, cal, nproc, lscpu, "
    "lsblk, expr, factor, column, expand, cd, exit, :": Program(Kind.HARMLESS),
    "eval, source, ., trap, export, declare, typeset, local, readonly, let, read, set, unset, for, "
    "select, hash, enable, mapfile, readarray, getopts, xargs, parallel, watch, su, runuser, sg, "
    "newgrp, chroot, nsenter, unshare, bwrap, firejail, flock, script, screen, tmux, strace, "
    "ltrace, gdb, lldb, valgrind, perf, at, batch, crontab, systemd-run, pkexec, taskset, chrt, "
    "setpriv, prlimit, fakeroot, xvfb-run, sshpass, expect, cmd, powershell, pwsh, start, wsl, "
    "osascript, open, xdg-open, xterm, gnome-terminal, fish, csh, tcsh, deno, bun, npx, uvx, pipx, "
    "uv, poetry, pipenv, tox, nox, pytest, unittest, timeit, pdb, cprofile, profile, runpy, trace, "
    "doctest, pydoc, code, coverage, ipython, jupyter, gunicorn, uvicorn, flask, celery, r, julia, "
    "lua, luajit, tclsh, groovy, scala, octave, matlab, gnuplot, dotnet, mono, wine, ed, ex, "
    "emacs, dc, bc, m4, sqlite3, mysql, mariadb, psql, mongo, mongosh, redis-cli, ftp, lftp, "
    "socat, ansible, ansible-playbook, mvn, gradle, ant, rake, bundle, cmake, gs, tex, latex, "
    "pdflatex, xelatex, lualatex, rename, mpirun, mpiexec, srun, sbatch, torchrun": Program(
        Kind.RUNNER
    ),
    "sudo, doas": Program(Kind.WRAPPER, code="-u -g --user --group", flags="-n -E -H -S -k -b"),
    "env": Program(Kind.WRAPPER, values="-u --unset", flags="-i --ignore-environment"),
    "nice, ionice": Program(Kind.WRAPPER, values="-n -c --adjustment"),
    "nohup, setsid, exec, command, builtin, busybox, time": Program(Kind.WRAPPER, flags="-p"),
    "stdbuf": Program(Kind.WRAPPER, values="-i -o -e"),
    "timeout": Program(
        Kind.WRAPPER,
        values="-s -k --signal --kill-after",
        flags="--foreground --preserve-status",
        leading=1,
    ),
    "sh, bash, dash, ash, zsh, ksh, mksh": Program(
        Kind.INTERPRETER, code="-o", flags="-c -e -u -x -l -v --login --norc --noprofile"
    ),
    "python, pythonw, py, pypy": Program(
        Kind.INTERPRETER, code="-W -X", flags="-c -u -B -E -I -O -s -S -q -b -P"
    ),
    "perl, ruby": Program(Kind.INTERPRETER, flags="-w"),
    "node, nodejs, php, rscript": Program(Kind.INTERPRETER),
    "java": Program(Kind.INTERPRETER, code="-cp -classpath", flags="-jar", clusters=False),
    "awk, gawk, mawk, nawk": Program(Kind.FILTER, values="-F -v", flags="-f", assigns=True),
    "sed": Program(Kind.FILTER, flags="-n -r -E -i -s -u -z -e --quiet --in-place"),
    "jq": Program(Kind.FILTER, flags="-r -c -e -s -S -M -j"),
    "ssh, rsh": Program(
        Kind.REMOTE, values="-p -l", code="-o -F -i -J", flags="-t -T -q -n -v -4 -6", leading=1
    ),
    "scp, sftp": Program(values="-P -l", code="-o -F -S -J -D -i -b", hazards=_REMOTE),
    "rsync": Program(
        values="--exclude --include --bwlimit --port --timeout",
        code="-e -M -f --rsh --rsync-path --remote-option --filter --config --files-from",
        hazards=_REMOTE,
    ),
    "tar, gtar, bsdtar": Program(
        values="-f -C --file --directory --exclude --strip-components",
        code="-I -F -T --to-command --use-compress-program --checkpoint-action --info-script "
        "--new-volume-script --rsh-command --rmt-command --files-from --transform --xform",
        bundles=True,
    ),
    "zip": Program(values="-P --password", code="-TT --unzip-command"),
    "unzip": replace(_NO_DASHES, values="-d -P"),
    "7z, 7za, 7zr, rar, unrar": Program(hazards=_AT, clusters=False),
    "ar, jar": Program(hazards=_AT, ends_options=False, bundles=True, code="--plugin"),
    "rm, rmdir, gzip, gunzip, zcat, bzip2, bunzip2, xz, unxz, zstd, tee, uniq, diff, file, tree, "
    "shred, chmod, chown, chgrp, kill, pkill, killall, printf, hostname, netstat, ss, lsof, "
    "getent, host, whois, finger, sync, umount": _PLAIN,
    "cp, mv, ln": Program(values="-t -S --target-directory --suffix"),
    "mkdir": Program(values="-m --mode"),
    "touch, date": Program(values="-d -r --date --reference"),
    "truncate": Program(values="-s --size"),
    "install": Program(values="-m -o -g -t", code="--strip-program"),
    "sort": Program(values="-k -t --key --field-separator", code="--compress-program"),
    "split": Program(values="-l -b -n -a", code="--filter"),
    "grep, egrep, fgrep": Program(
        values="-e -m -A -B -C --regexp --max-count --include --exclude --exclude-dir"
    ),
    "rg": Program(values="-e -g -t -m -A -B -C --regexp --glob", code="--pre --hostname-bin"),
    "find": replace(
        _LONG,
        values="-name -iname -path -ipath -regex -type -user -group -size -perm -mtime -mmin "
        "-atime -ctime -newer -maxdepth -mindepth",
        stops="-exec -execdir -ok -okdir -fprintf -fprint -fprint0 -fls",
    ),
    "test, [": replace(_LONG, values="-e -f -d -r -w -x -s -z -n", stops="-v"),
    "dd": Program(assigns=True, keyed=True),
    "make, gmake": Program(code="-f -C -E -I --file --makefile --directory --eval", assigns=True),
    "ping, ping6": Program(values="-c -i -w -W -s -t -I"),
    "traceroute, tracepath, mtr": Program(values="-m"),
    "nslookup, ifconfig": _NO_DASHES,
    "dig": replace(_NO_DASHES, values="-t -x -p -q", hazards=(Shape.AT, Shape.PLUS)),
    "nmap": Program(values="-p", code="--script --script-args --datadir -iL", clusters=False),
    "nc, ncat, netcat": Program(values="-w -p", code="-e -c --exec --sh-exec --lua-exec"),
    "tcpdump": Program(values="-i -c -s", code="-z"),
    "curl": Program(
        values="-A -X -e -m -u --user-agent --request --referer --max-time --user --data-raw "
        "--connect-timeout --retry --url",
        code="-K -F -Q -w --config --form --quote --write-out --engine --data-urlencode",
        hazards=_AT,
    ),
    "wget": Program(
        values="-U -T -t --user-agent --timeout --tries --post-data",
        code="-e -i --execute --config --use-askpass --input-file",
    ),
    "ffmpeg, ffprobe, ffplay": replace(
        _LONG,
        values="-ss -t -to -r -s -b:v -b:a -crf -ar -ac -metadata",
        code="-vf -af -filter -filter:v -filter:a -filter_complex -lavfi -f",
        hazards=_REMOTE,
    ),
    "convert, magick, mogrify, identify, gm": replace(
        _LONG,
        values="-resize -quality -rotate -crop -thumbnail -density",
        code="-draw -script -process -fx -define -authenticate",
        hazards=(Shape.AT, Shape.PLUS, Shape.PIPE, *_REMOTE),
    ),
    "pandoc": Program(
        code="-F -L -d -f -t -r -w --filter --lua-filter --defaults --pdf-engine --pdf-engine-opt "
        "--from --to --read --write"
    ),
    "gcc, g++, cc, c++, clang, clang++, nvcc, ld, as, javac, rustc, objdump, nm, strings, "
    "strip, readelf": replace(
        _LONG,
        code="-wrapper -B -specs --specs -fplugin -plugin -Xclang -Xlinker -Xcompiler -ccbin "
        "-processor -processorpath -C",
        hazards=_AT,
    ),
    "vi, vim, nvim, view, nano, less, more": Program(
        code="-c -S -u -s -k --cmd", hazards=(Shape.PLUS,)
    ),
    "man": Program(code="-P -H -C --pager --html --config-file"),
    "mail, mailx, sendmail": Program(values="-s", code="-E -S -C --exec", hazards=(Shape.PIPE,)),
    "gpg": Program(values="-r -u --recipient --passphrase", code="--options --agent-program"),
    "useradd, usermod, userdel": Program(values="-c --comment", code="-s --shell"),
    "mount": Program(code="-o -t --options --types"),
    "journalctl": Program(values="-u -p -S -U --unit --since --until"),
    "git": Program(
        Kind.SUITE, values="-C", code="-c --git-dir --work-tree", flags="--no-pager -P --bare"
    ),
    "git clone": Program(
        values="-b -o --branch --origin --depth", code=f"-u -c {_GIT_TRANSPORT}", hazards=_HELPER
    ),
    "git fetch, git pull, git push, git ls-remote, git remote, git archive": Program(
        values="--depth", code=f"-s --strategy --remote {_GIT_TRANSPORT}", hazards=_HELPER
    ),
    "git commit, git tag": Program(values="-m --message --author --date"),
    "git merge, git rebase": Program(code="-x -s --exec --strategy"),
    "git checkout": Program(values="-b -B"),
    "git switch": Program(values="-c -C"),
    "git log, git show, git rev-list": Program(
        values="-n --max-count --author --grep --since --until", code="--output"
    ),
    "git grep": Program(values="-e", code="-O --open-files-in-pager"),
    "git add, git rm, git mv, git status, git diff, git branch, git reset, git restore, git blame, "
    "git rev-parse, git describe, git ls-files, git ls-tree, git cat-file, git stash, git clean, "
    "git init, git shortlog, git merge-base": Program(code="--output --template"),
    "docker, podman, npm, yarn, pip, conda, apt, apt-get, yum, dnf, brew, go, cargo, openssl, "
    "svn, hg, ip": Program(Kind.SUITE),
    "docker ps, docker images, docker logs, docker inspect, docker start, docker stop, "
    "docker restart, docker kill, docker rm, docker rmi, docker pull, docker push, docker tag, "
    "docker stats, pip show, pip list, npm view, npm ls, apt show, apt search": _PLAIN,
    "openssl rand, openssl dgst, openssl x509, openssl req, openssl enc, openssl genrsa, "
    "openssl s_client": replace(_LONG, code="-engine -provider -provider-path -config"),
    "kubectl": Program(Kind.SUITE, values="-n --namespace"),
    "kubectl get, kubectl describe, kubectl logs, kubectl delete": Program(
        values="-n -l --namespace --selector", code="--kubeconfig -s --server"
    ),
    "systemctl": Program(Kind.SUITE, flags="--user --no-pager -q --quiet"),
    "systemctl status, systemctl start, systemctl stop, systemctl restart, systemctl reload, "
    "systemctl is-active, systemctl is-enabled, systemctl show": Program(code="-H --host"),
}

PROGRAMS = {name: program for names, program in _ROWS.items() for name in names.split(", ")}
PROGRAMS["(unknown)"] = UNKNOWN


def program_name(path: str) -> str:
    """The key in `PROGRAMS` for what a command names."""
    name = path.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    unversioned = re.sub(r"-?[\d.]+[a-z]?$", "", name)
    for candidate in (name, unversioned):
        if candidate in PROGRAMS:
            # A program of the user's own may share its name with a harmless one.
            local = "/" in path and not re.fullmatch(r"(/usr)?(/local)?/s?bin/[^/]*", path)
            harmless = PROGRAMS[candidate].kind is Kind.HARMLESS
            return "(unknown)" if local and harmless else candidate
    return "eval" if name.endswith((".bat", ".cmd")) or name.startswith("ld-") else "(unknown)"
