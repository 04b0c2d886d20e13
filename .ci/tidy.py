"""Runs clang-tidy on the build's units, skipping those whose content has passed before."""

import argparse
import functools
import hashlib
import json
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
# Besides a unit's own sources and flags, these decide what clang-tidy finds.
SHARED_INPUTS = [".clang-tidy", ".ci/tidy.py", ".ci/environment.yml", "environment.yml"]


@dataclass
class Unit:
    """One source file, or the file that CMake generates to include the sources of some folders."""

    file: Path
    flags: list[str]

    @property
    def name(self) -> str:
        if not self.file.is_relative_to(BUILD):
            return str(self.file.relative_to(ROOT))
        names = [name for name in INCLUDE.findall(self.file.read_text()) if name.endswith(".cpp")]
        folders = {(ROOT / name).resolve().parent.relative_to(ROOT) for name in names}
        return " ".join(f"{folder}/" for folder in sorted(folders))

    def sources(self) -> list[Path]:
        """The unit's file and all of the project's files that it includes, however indirectly."""
        folders = [Path(flag[2:]) for flag in self.flags if flag.startswith("-I")]
        found = [self.file]
        for file in found:
            for name in INCLUDE.findall(file.read_text()):
                for folder in [file.parent, *folders]:
                    path = (folder / name).resolve()
                    if path.is_relative_to(ROOT) and path.is_file() and path not in found:
                        found.append(path)
        return found

    def key(self) -> str:
        """A hash that is the same in every checkout with this content."""
        files = [*(ROOT / name for name in SHARED_INPUTS), *self.sources()]
        text = "\0".join([*self.flags, *(file.read_text() for file in files)])
        return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


@functools.cache
def library_flags(compiler: str) -> list[str]:
    """Points Clang at the compiler's standard library, but not at its built-in headers."""
    command = [compiler, "-E", "-v", "-x", "c++", "/dev/null"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    listing = report.split("<...> search starts here:")[1].split("End of search list.")[0]
    folders = [Path(line.strip()).resolve() for line in listing.strip().splitlines()]
    flags = ["-nostdlibinc"]
    for folder in folders:
        # Clang's built-in headers take the place of GCC's, between the C++ library and the C one.
        if "c++" in folder.parts:
            flags += ["-isystem", str(folder)]
        elif "gcc" not in folder.parts:
            flags += ["-idirafter", str(folder)]
    return flags


def clang_flags(command: str) -> list[str]:
    """The command's definitions and include paths; Clang cannot read GCC's precompiled header."""
    compiler, *rest = shlex.split(command)
    words = iter(rest)
    flags = []
    for word in words:
        if word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith(("-D", "-I", "-std=", "-fopenmp")):
            flags.append(word)
    return flags + library_flags(compiler)


def read_units() -> list[Unit]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    units = [
        Unit(Path(entry["file"]), clang_flags(entry["command"]))
        for entry in entries
        if "cmake_pch" not in entry["file"]
    ]
    # Sources that several programs share are checked once.
    return list({unit.name: unit for unit in units}.values())


def check(unit: Unit, cache: Path) -> bool:
    passed_before = cache / unit.key()
    if passed_before.exists():
        return True
    start = time.monotonic()
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit.file)]
    result = subprocess.run(
        [*command, "--", *unit.flags], capture_output=True, text=True, check=False
    )
    passed = result.returncode == 0
    findings = "" if passed else f"\n{result.stdout}{result.stderr}"
    print(f"tidy {unit.name} ({time.monotonic() - start:.0f} s){findings}", flush=True)
    if passed:
        passed_before.touch()
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("words", nargs="+", help="check the units whose path contains one")
    options = parser.parse_args()
    units = [unit for unit in read_units() if any(word in unit.name for word in options.words)]
    if not units:
        parser.error("no unit matches")
    options.cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda unit: check(unit, options.cache), units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
