"""A source folder includes only itself and the folders in rows below its own."""

import re

from harness import ROOT

ROWS = [
    {"cli"},
    {"pgwire", "web"},
    {"engine"},
    {"sources", "sinks"},
    {"planner", "connections"},
    {"catalog", "dataflow", "formats"},
    {"parser", "arrangements", "functions"},
    {"values"},
    {"base"},
]
DEPTH = {folder: depth for depth, row in enumerate(ROWS) for folder in row}
SOURCE = ROOT / "src"


def includes():
    """Each file, relative to src/, with each header of the project that it includes."""
    for path in SOURCE.rglob("*.[chy]"):
        for header in re.findall(r'^\s*#\s*include\s+"(.+)"', path.read_text(), re.MULTILINE):
            yield path.relative_to(SOURCE), header


def is_allowed(folder, header):
    target = header.split("/")[0]
    return ".." not in header and (target == folder or DEPTH.get(target, -1) > DEPTH[folder])


def test_every_folder_has_a_row():
    assert {path.name for path in SOURCE.iterdir() if path.is_dir()} <= DEPTH.keys()


def test_includes_point_down():
    found = list(includes())
    assert found
    assert [f"{p}: {header}" for p, header in found if not is_allowed(p.parts[0], header)] == []


def test_the_engines_core_stands_apart_from_its_statements():
    inside = ("engine/core/", "engine/offline/")
    statements = (
        "engine/statements/",
        "engine/command.h",
        "engine/ddl.h",
        "engine/session_state.h",
    )
    crossings = [
        f"{path}: {header}"
        for path, header in includes()
        if header.startswith(statements if str(path).startswith(inside) else inside)
    ]
    assert crossings == []
