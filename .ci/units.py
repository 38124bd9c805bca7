"""The units that a build folder compiles, with the tracked C++ sources in each."""

import json
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Unit:
    sources: list[Path]
    folder: str
    compiler: str
    flags: list[str]


def tracked_sources(paths: list[str]) -> set[Path]:
    listing = subprocess.check_output(["git", "ls-files", "--", *paths], cwd=ROOT, text=True)
    return {ROOT / name for name in listing.splitlines() if name.endswith(".cpp")}


def read_units(build: Path, tracked: set[Path]) -> list[Unit]:
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        names = re.findall(r'#include "(.+)"', file.read_text()) if file.parent.name == "Unity" else [file]
        sources = [source for name in names if (source := Path(name).resolve()) in tracked]
        words = shlex.split(entry["command"])
        if sources:
            units.append(Unit(sources, entry["directory"], words[0], words[1 : words.index("-o")]))
    return units
