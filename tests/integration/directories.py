"""Running the commands that work on data directories."""

import contextlib
import shutil

from harness import Server, run_freshet


def freshet(*words, status=0, **variables):
    """Returns all that the command prints."""
    done = run_freshet(*words, **variables)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def failed_start(server, *flags, status=1):
    return freshet(*server.command(*flags)[1:], status=status)


def contents(directory):
    """Each file's bytes and time of change."""
    files = (path for path in directory.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def flip(path, text):
    """Changes a bit wherever the file has the text."""
    before, found = path.read_bytes(), text.encode()
    assert found in before
    path.write_bytes(before.replace(found, bytes([found[0] ^ 1]) + found[1:]))


def spare_server(beside, name="copy"):
    """One that is not started, and has no data directory yet."""
    folder = beside.data_dir.parent / name
    folder.mkdir()
    return Server(folder)


def back_up(server, name="copy"):
    """Returns a server for the backup, which is not started."""
    copy = spare_server(server, name)
    freshet("backup", copy.data_dir, "--url", server.url)
    return copy


def twin_of(stopped, name="copy"):
    """Returns a server with a copy of its files, which is not started."""
    twin = spare_server(stopped, name)
    shutil.copytree(stopped.data_dir, twin.data_dir)
    return twin


@contextlib.contextmanager
def running(server, *flags):
    with contextlib.closing(server):
        server.start(*flags)
        yield server
