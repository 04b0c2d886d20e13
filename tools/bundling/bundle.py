"""Builds attnlab against pip's PyTorch, and packs it for hosts that have only that."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = ROOT / "build-bundle"
PATCHELF = Path(sys.prefix) / "bin/patchelf"

# The wheel's other headers, such as its fmt and oneDNN, would hide the toolchain's.
WHEEL_PARTS = re.compile(
    r"torch/(include/(ATen|c10|caffe2|torch)/.*|lib/lib(torch|torch_cpu|c10)\.so|version.py)"
)
GLIBC = re.compile(r"ld-linux.*|lib(c|dl|m|mvec|pthread|resolv|rt|util)\.so\.\d+")
OPENMP = "libgomp.so.1"
COPIED = ["README.md", "docs", "experiments", "tests/device"]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def fetch_wheel(version: str, cache: Path) -> Path:
    """The folder torch/, with what building needs."""
    folder = cache / f"torch-{version}"
    if folder.exists():
        return folder
    print(f"Downloading PyTorch {version}", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=cache) as work:
        flags = ["--quiet", "--no-deps", "--only-binary=:all:", "--no-cache-dir", "--dest", work]
        output(sys.executable, "-m", "pip", "download", *flags, f"torch=={version}")
        with zipfile.ZipFile(next(Path(work).glob("*.whl"))) as wheel:
            # Under another name, the process would get two OpenMP runtimes, and twice the threads.
            if f"torch/lib/{OPENMP}" not in wheel.namelist():
                sys.exit(f"error: PyTorch {version} has no {OPENMP} to share; take a later release")
            parts = [name for name in wheel.namelist() if WHEEL_PARTS.fullmatch(name)]
            wheel.extractall(work, parts)
        Path(work, "torch").rename(folder)
    return folder


def libraries_of(program: Path, wheel: Path, toolchain: Path) -> dict[str, Path]:
    """All that it loads, by name, but for what the host's glibc and PyTorch bring."""
    found: dict[str, Path] = {}
    unread = [program]
    while unread:
        for name in output(PATCHELF, "--print-needed", unread.pop()).split():
            if name in (*found, OPENMP) or GLIBC.fullmatch(name) or (wheel / "lib" / name).exists():
                continue
            found[name] = (BUILD if name == "libattnlab.so" else toolchain) / "lib" / name
            unread.append(found[name])
    return found


def lay_out(folder: Path, version: str, wheel: Path, toolchain: Path) -> None:
    for part in ("bin", "lib", "libexec"):
        (folder / part).mkdir(parents=True)
    program = BUILD / "bin/attnlab"
    libraries = libraries_of(program, wheel, toolchain)
    binaries = {"libexec/attnlab": program} | {f"lib/{name}": at for name, at in libraries.items()}
    for name, source in binaries.items():
        output(toolchain / "bin/x86_64-conda-linux-gnu-strip", source, "-o", folder / name)
        # An RPATH, unlike a RUNPATH, wins over the LD_LIBRARY_PATH of a cluster's modules.
        output(PATCHELF, "--force-rpath", "--set-rpath", "$ORIGIN/../lib", folder / name)
    for script in ("attnlab", "check-device"):
        shutil.copy(HERE / script, folder / "bin")
    shutil.copy(toolchain / "ssl/cacert.pem", folder / "libexec")
    (folder / "libexec/torch-version").write_text(version + "\n")
    for name in output("git", "-C", ROOT, "ls-files", *COPIED).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)


def release(text: str) -> str:
    """2.11 is 2.11.0: the program loads only the release that it was built against."""
    if not re.fullmatch(r"\d+\.\d+(\.\d+)?", text):
        raise argparse.ArgumentTypeError(f'"{text}" is not a release such as 2.11 or 2.9.1')
    return text if text.count(".") == 2 else text + ".0"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bundle", description=__doc__)
    parser.add_argument(
        "--torch", type=release, default="2.11", metavar="VERSION", help="the host's; default: 2.11"
    )
    version = parser.parse_args().torch
    toolchain = Path(output(ROOT / "tools/install-environment", "env", ROOT / "environment.yml"))
    wheel = fetch_wheel(version, toolchain.parent)
    os.environ["ATTNLAB_WHEEL"] = str(wheel)
    output(ROOT / "tools/build", "bundle", "attnlab_app")

    name = f"attnlab-torch{version}"
    archive = BUILD / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory(dir=BUILD) as work:
        lay_out(Path(work, name), version, wheel, toolchain)
        with tarfile.open(Path(work, archive.name), "w:gz", compresslevel=6) as tar:
            tar.add(Path(work, name), name)
        Path(work, archive.name).replace(archive)
    print(f"Packed {archive.stat().st_size / 1e6:.1f} MB", file=sys.stderr)
    print(archive)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: this failed: {' '.join(map(str, error.cmd))}")
