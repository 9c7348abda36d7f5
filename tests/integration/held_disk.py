"""Holds the next sync of `name`, a file or folder in a server's data directory."""

import os

from harness import build_preloaded


def hold_next_sync(server, name, directory, monkeypatch):
    """Restarts the server on a disk that waits at the FIFO that is returned, once it exists."""
    library, gate = build_preloaded("held_disk", directory), directory / "gate"
    with monkeypatch.context() as patch:
        patch.setenv("LD_PRELOAD", str(library))
        patch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0", prepend=":")
        patch.setenv("HELD_DISK_GATE", str(gate))
        patch.setenv("HELD_DISK_DIR", str(server.data_dir.resolve() / name))
        server.restart()
    os.mkfifo(gate)
    return gate
