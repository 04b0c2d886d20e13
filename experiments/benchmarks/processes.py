"""Runs a contender in a process of its own, and finds the programs to run."""

import functools
import json
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
ATTNLAB = Path(os.environ.get("ATTNLAB", ROOT / "build/bin/attnlab"))


class ProcessError(Exception):
    pass


@dataclass
class Finished:
    lines: list[tuple[float, str]]  # stdout and stderr, each line with the time it arrived
    peak_mib: float

    @property
    def text(self) -> str:
        return "".join(line for _, line in self.lines)

    def answer(self) -> Any:
        """The JSON object that a script in peers/ prints."""
        return json.loads(next(line for _, line in reversed(self.lines) if line.startswith("{")))


@dataclass
class Measurement:
    speed: float
    peak_mib: float
    details: dict[str, Any]


def run(command: Sequence[object], variables: Mapping[str, str] | None = None) -> Finished:
    """A child's peak memory starts from its parent's, so callers must not import PyTorch."""
    with subprocess.Popen(
        [str(word) for word in command],
        env={**os.environ, "PYTHONUNBUFFERED": "1", **(variables or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        lines = [(time.perf_counter(), line) for line in process.stdout or []]
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        last_lines = "".join(line for _, line in lines[-10:])
        raise ProcessError(f"{command[0]} exited with {process.returncode}:\n{last_lines}")
    return Finished(lines, usage.ru_maxrss / 1024)


@functools.cache
def environment(name: str) -> Path:
    """The folder of environments/<name>.yml, which is installed on first use."""
    file = HERE / "environments" / f"{name}.yml"
    output = run([ROOT / "tools/install-environment", f"benchmark-{name}", file])
    return Path(output.text.splitlines()[-1])


def tuned_allocator() -> dict[str, str]:
    """tcmalloc, told to keep freed blocks: glibc returns large ones and faults them in again."""
    library = environment("pytorch") / "lib/libtcmalloc_minimal.so"
    return {"LD_PRELOAD": str(library), "TCMALLOC_RELEASE_RATE": "0"}


@functools.cache
def example_plugin() -> Path:
    """experiments/custom-attention, as the tests build it against the installed package."""
    build = ATTNLAB.parent.parent
    ctest = Path(
        run([ROOT / "tools/install-environment", "env", ROOT / "environment.yml"]).text.split()[-1]
    )
    run([ctest / "bin/ctest", "--test-dir", build, "-R", "package_build"])
    return next((build / "package").rglob("*distance_score.so"))
