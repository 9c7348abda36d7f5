"""`make install`, and the manual page and completion that it puts in place."""

import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from directories import freshet
from harness import BINARY, ROOT, TIMEOUT


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout


def make(target, destination):
    """In a build folder of its own, since installing writes there."""
    with tempfile.TemporaryDirectory() as build:
        binary = Path(build, "freshet")
        binary.symlink_to(BINARY)
        variables = [f"BUILD={build}", f"DESTDIR={destination}", "PREFIX=/opt/f"]
        environment = {"PATH": "/usr/bin:/bin"}
        run("make", "--old-file", binary, target, *variables, cwd=ROOT, env=environment)


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    destination = tmp_path_factory.mktemp("installed")
    make("install", destination)
    return destination / "opt/f/share"


@pytest.fixture(scope="module")
def flags():
    """Each command's, as its help lists them."""
    commands = re.findall(r"^  (\w+) ", freshet("--help"), re.M)
    found = {name: re.findall(r"^  (--\S+)", freshet("help", name), re.M) for name in commands}
    assert "--data-dir" in found["serve"] and found["check"] == []
    return found


def test_uninstall_removes_all_that_install_put_there(tmp_path):
    destination = tmp_path / "with space"
    make("install", destination)
    assert run(destination / "opt/f/bin/freshet", "--version") == freshet("--version")
    assert (destination / "opt/f/share/doc/freshet/docs/backup.md").exists()
    make("uninstall", destination)
    assert [path for path in destination.rglob("*") if not path.is_dir()] == []


def test_the_manual_page_has_every_flag(share, flags):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", share / "man/man1/freshet.1")
    sections = dict(re.findall(r"^   freshet (\w+)(.*?)Example:", page, re.M | re.S))
    assert {
        name: re.findall(r"^ {7}(--\S+)", text, re.M) for name, text in sections.items()
    } == flags


def test_bash_completes(share, flags, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file name.sql").touch()

    def complete(*words):
        script = """source "$0"; COMP_WORDS=(freshet "$@") COMP_CWORD=$#
                    _freshet freshet "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
                    for word in "${COMPREPLY[@]}"; do echo "$word"; done"""
        path = share / "bash-completion/completions/freshet"
        return sorted(run("bash", "-c", script, path, *words, cwd=tmp_path).splitlines())

    assert complete("c") == ["check", "compact", "completion"]
    for name, own in flags.items():
        assert complete(name, "--") == sorted([*own, "--help"])
    assert complete("serve", "--data-dir", "f") == complete("check", "") == ["folder"]
    assert complete("apply", "--prune", "f") == ["file name.sql", "folder"]
    assert complete("serve", "--log-format", "=", "j") == ["json"]
    assert complete("serve", "--workers", "") == []


def test_zsh_is_given_every_flag(share, flags):
    script = '_arguments() { print -rl -- "$@" }; words=(freshet $1 ""); CURRENT=3; source $0'
    for name, own in flags.items():
        given = run("zsh", "-fc", script, share / "zsh/site-functions/_freshet", name)
        assert re.findall(r"^(--[\w-]+)=?\[.*\]", given, re.M) == ["--help", *own]
