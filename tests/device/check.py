"""Tests the attnlab that ATTNLAB names on one device. It needs only Python's standard library."""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ATTNLAB = Path(os.environ.get("ATTNLAB", HERE / "../../build/bin/attnlab")).absolute()
MOST_SECONDS = 240  # for any one process

# The largest relative gap, from the CPU in fp32, in any update's loss or gradient norm.
TOLERANCES = {"fp32": 1e-3, "bf16": 0.05}

Config = dict[str, Any]
MODELS: dict[str, Config] = {
    "a Transformer": {"layers": 1, "d_model": 64, "d_ff": 64, "attention": {"heads": 2}},
    "a GRU": {"type": "rnn", "d_embed": 16, "d_hidden": 32, "dropout": 0.1},
    "a variant": {
        "layers": 1,
        "d_model": 32,
        "d_ff": 32,
        "attention": {"heads": 2, "positions": "relative", "source": {"normalizer": "entmax15"}},
    },
}


class CheckError(Exception):
    pass


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise CheckError(otherwise)


def command(*words: object) -> list[str]:
    return [str(word) for word in (ATTNLAB, *words)]


def attnlab(*words: object, text: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command(*words), input=text, capture_output=True, text=True, timeout=MOST_SECONDS
    )
    ending = "\n".join(done.stderr.splitlines()[-8:])
    require(not check or done.returncode == 0, f"exit code {done.returncode}:\n{ending}")
    return done


def reversing(model: Config, steps: int, max_words: int = 5) -> Config:
    sizes = {"train_size": 1000, "dev_size": 4, "test_size": 4}
    return {
        "data": {"task": "reverse", "symbols": 8, "max_words": max_words, **sizes},
        "vocab": {"type": "word"},
        "model": model,
        "train": {
            "steps": steps,
            "batch_sentences": 24,
            "optimizer": {"lr": 5e-3},
            "schedule": {"type": "linear", "warmup": steps // 4},
        },
        "decode": {"beam": 4},
    }


def curves(run: Path) -> list[float]:
    rows = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [row[name] for row in rows for name in ("loss", "gradient_norm")]


def device_of(run: Path) -> str:
    return str(json.loads((run / "result.json").read_text())["provenance"]["device"])


def runs_of(study: Path) -> dict[str, Path]:
    return {file.parts[-3]: file.parent for file in sorted(study.glob("*/seed-*/result.json"))}


@dataclass
class Checks:
    """Each check returns what it found, or raises CheckError."""

    device: str
    work: Path

    @property
    def flags(self) -> list[str]:
        """On the CPU, the plain formulas stand in for a GPU."""
        return ["--threads=1", f"--device={self.device}", *["--plain"] * (self.device == "cpu")]

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))

    def saved(self, config: Config) -> Path:
        file = self.folder() / "config.yaml"
        file.write_text(json.dumps(config))
        return file

    def train(self, config: Config) -> Path:
        run = self.folder()
        attnlab("train", self.saved(config), "--out", run, *self.flags)
        return run

    def variants(self, *flags: str) -> dict[str, Path]:
        study = self.folder()
        attnlab("study", HERE / "variants.yaml", "--out", study, "--quiet", *flags)
        return runs_of(study)

    def agrees(self, precision: str, on_cpu: Future[dict[str, Path]]) -> str:
        runs = self.variants(*self.flags, f"--precision={precision}")
        expected = on_cpu.result()
        require(len(runs) > 0 and runs.keys() == expected.keys(), f"only {list(runs)} finished")
        gaps = {}
        for name, run in runs.items():
            require(device_of(run).startswith(self.device), f"{name} ran on {device_of(run)}")
            pairs = zip(curves(run), curves(expected[name]), strict=True)
            gaps[name] = max(abs(ours / theirs - 1) for ours, theirs in pairs)
        wide = [f"{name} by {gap:.2g}" for name, gap in gaps.items() if gap > TOLERANCES[precision]]
        require(not wide, f"these differ: {', '.join(wide)}")
        found = f"{len(runs)} systems, within {max(gaps.values()):.1g}"
        return found + (self.same_outputs(runs, expected) if precision == "fp32" else "")

    @staticmethod
    def same_outputs(runs: dict[str, Path], expected: dict[str, Path]) -> str:
        differing = 0
        for name, run in runs.items():
            ours, theirs = (
                (folder / "test/test.hyp").read_text().splitlines()
                for folder in (run, expected[name])
            )
            count = sum(a != b for a, b in zip(ours, theirs, strict=True))
            require(count <= 1, f"{name} translates {count} lines otherwise")  # one may be a tie
            differing += count
        return f"; {differing} translations differ"

    def repeats(self, model: Config) -> str:
        """Sentences are long, since a GPU's attention splits only those among its blocks."""
        config = reversing(model, *((4, 30) if self.device == "cpu" else (12, 200)))
        first, second = (self.train(config) / "model.safetensors" for _ in range(2))
        require(first.read_bytes() == second.read_bytes(), "the weights differ")
        return "equal weights"

    def resumes(self, model: Config) -> str:
        config = reversing(model, steps=100)
        config["train"]["checkpoint_every"] = 10
        run = self.folder()
        words = ["train", self.saved(config), "--out", run, *self.flags]
        with subprocess.Popen(
            command(*words), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            deadline = time.monotonic() + MOST_SECONDS
            while process.poll() is None and time.monotonic() < deadline:
                if any(run.glob("checkpoints/update-*")):
                    break
                time.sleep(0.005)
            process.kill()
        calm = self.train(config)
        require(process.returncode == -signal.SIGKILL, "it ended before it could be killed")
        said = [line for line in attnlab(*words).stderr.splitlines() if "resuming after" in line]
        require(len(said) == 1, "it did not resume")
        weights = [(folder / "model.safetensors").read_bytes() for folder in (run, calm)]
        require(weights[0] == weights[1], "the weights differ")
        return f"equal weights, {said[0]}"

    def translates(self, model: Config) -> str:
        run = self.train(reversing(model, steps=600))
        draws = random.Random(1)
        sources = [draws.choices("abcdefgh", k=draws.randint(3, 5)) for _ in range(100)]
        text = "".join(" ".join(words) + "\n" for words in sources)

        def lines(*flags: str) -> list[str]:
            return attnlab("translate", run, *flags, text=text).stdout.splitlines()

        pairs = zip(lines(*self.flags), sources, strict=True)
        right = sum(line.split() == words[::-1] for line, words in pairs)
        require(right >= 90, f"only {right} of 100 lines are right")
        exact = lines(*self.flags, "--precision=fp32")
        require(exact == lines("--device=cpu", "--precision=fp32"), "the CPU gives other lines")
        return f"{right} of 100 lines right; in fp32, all as on the CPU"

    def spreads(self) -> str:
        base = reversing(MODELS["a Transformer"], steps=4)
        file = self.saved({"seeds": [1, 2], "base": base, "systems": {"one": {}}})
        study = self.folder()
        attnlab("study", file, "--out", study, "--jobs=2", "--threads=2", f"--device={self.device}")
        devices = sorted(device_of(run) for run in study.glob("one/seed-*"))
        if self.device == "cuda":
            expected = ["cuda:0", "cuda:0" if fault_of("cuda:1") else "cuda:1"]
        else:
            expected = [self.device] * 2
        require(devices == expected, f"they ran on {devices}")
        return " and ".join(devices)


def fault_of(device: str) -> str:
    """Why attnlab refuses the device, which it says before it looks for the run."""
    message = attnlab("translate", os.devnull, f"--device={device}", check=False).stderr
    return "" if os.devnull in message else message.strip()


def verdict(check: Callable[[], str]) -> tuple[bool, str]:
    try:
        return True, check()
    except (CheckError, subprocess.TimeoutExpired) as error:
        return False, str(error)


def run_checks(checks: Checks, pool: ThreadPoolExecutor) -> int:
    """Returns how many failed."""
    on_cpu = pool.submit(checks.variants, "--threads=1", "--device=cpu", "--precision=fp32")
    named: dict[str, Callable[[], str]] = {}
    for precision in TOLERANCES:
        named[f"{precision} trains as the CPU does"] = partial(checks.agrees, precision, on_cpu)
    for name, model in MODELS.items():
        named[f"{name} learns and translates"] = partial(checks.translates, model)
        named[f"{name} repeats from its seed"] = partial(checks.repeats, model)
        named[f"{name} resumes after a kill"] = partial(checks.resumes, model)
    named["a study's jobs spread over the devices"] = checks.spreads
    failures = 0
    for name, (passed, detail) in zip(named, pool.map(verdict, named.values()), strict=True):
        print(f"{'ok' if passed else 'FAILED':7} {name}: {detail}", flush=True)
        failures += not passed
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda, cuda:N or cpu; default: cuda")
    device = parser.parse_args().device
    if fault := fault_of(device):
        print(fault, file=sys.stderr)
        return 2
    start = time.monotonic()
    with (
        tempfile.TemporaryDirectory(prefix="attnlab-device-") as work,
        ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool,
    ):
        os.environ["XDG_CACHE_HOME"] = work
        failures = run_checks(Checks(device, Path(work)), pool)
    print(f"{failures or 'No'} checks failed on {device}, in {time.monotonic() - start:.0f} s")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
