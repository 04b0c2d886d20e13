"""Both job scripts on a Slurm of one node, which listens only on this machine.

Slurm and MUNGE come from the system; see docs/development.md.
"""

import contextlib
import getpass
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from pages import ROOT, run, walk

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=64 RealMemory=200000
PartitionName=all Nodes=ALL Default=YES
"""
ENDLESS = """
data: {task: copy, train_size: 2000, dev_size: 10, test_size: 10}
model: {layers: 1, d_model: 16, d_ff: 16, attention: {heads: 1}}
train: {steps: 10000000, batch_tokens: 256, schedule: {type: constant}, final: last,
        log_every: 1, validate_every: 1000000, checkpoint_every: 1000000}
decode: {beam: 1}
"""


def wait_until(holds, what):
    deadline = time.monotonic() + 180
    while not holds():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.2)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def daemon(name, *flags, environment):
    program = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, f"{name} is not installed; docs/development.md names the packages"
    with subprocess.Popen([program, *flags], env=environment) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def slurm():
    """The variables under which Slurm's commands reach it."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        host = socket.gethostname().partition(".")[0]
        ports = free_port(), free_port()
        text = CONFIGURATION.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
        (folder / "slurm.conf").write_text(text)
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(secrets.token_bytes(128))
        variables = {"SLURM_CONF": str(folder / "slurm.conf"), "OMP_WAIT_POLICY": "passive"}
        environment = os.environ | variables

        files = {"socket": "munge", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        flags = [f"--{flag}={folder / name}" for flag, name in files.items()]
        stack.enter_context(daemon("munged", "-F", "--force", *flags, environment=environment))
        wait_until((folder / "munge").exists, "MUNGE")
        for name in ("slurmctld", "slurmd"):
            stack.enter_context(daemon(name, "-D", environment=environment))

        def ask(*command):
            return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

        wait_until(lambda: ask("sinfo", "-h", "-o%T") == "idle\n", "the node")
        yield variables
        ask("scancel", "--full", "--signal=KILL", "--partition=all")
        wait_until(lambda: not ask("squeue", "-h"), "the jobs to end")


def logged_updates(folder):
    rows = (folder / "metrics.jsonl").read_text().splitlines()
    return [json.loads(row)["update"] for row in rows]


def test_both_scripts_save_before_the_time_limit_and_resume(slurm, tmp_path):
    path = f"{Path(os.environ['ATTNLAB']).absolute().parent}:{os.environ['PATH']}"

    def shell(command):
        return run(["bash", "-c", command], tmp_path, PATH=path, **slurm).strip()

    (tmp_path / "one.yaml").write_text(ENDLESS)
    (tmp_path / "two.yaml").write_text(
        "base: one.yaml\nseeds: [1, 2]\ntune: false\nsystems: {a: {}}\n"
    )
    shell("attnlab examples copy slurm/train && attnlab examples copy slurm/study")
    train = "--cpus-per-task=1 --ntasks=2 train.sbatch one.yaml"
    study = "--cpus-per-task=1 --array=1-2 study.sbatch two.yaml"
    runs = [tmp_path / "runs" / name for name in ("one", "two/a/seed-1", "two/a/seed-2")]

    jobs = [shell(f"sbatch --parsable {job}") for job in (train, study)]
    files = [folder / "metrics.jsonl" for folder in runs]
    wait_until(lambda: all(file.exists() and file.stat().st_size for file in files), "training")
    # Each limit now lies within its script's warning, and well after the signal that this brings.
    shell(f"scontrol update JobId={jobs[0]} TimeLimit=5")
    shell(f"scontrol update JobId={jobs[1]} TimeLimit=2")
    wait_until(lambda: not shell("squeue -h"), "the jobs to stop")
    assert "TIMEOUT" not in shell("squeue -h --states=all -o%T")

    saved = []
    for folder in runs:
        (checkpoint,) = (folder / "checkpoints").iterdir()  # None is due, so the signal made it.
        saved.append(int(re.search(r"\d+", checkpoint.name)[0]))
        # An update's row is written as the next update begins.
        assert logged_updates(folder)[-1] == saved[-1] - 1
        assert not (folder / "result.json").exists()

    lengths = [update + 20 for update in (saved[0], max(saved[1:]), max(saved[1:]))]
    shell(f"sbatch --wait {train} --set train.steps={lengths[0]}")
    shell(f"sbatch --wait {study} --set train.steps={lengths[1]}")
    for folder, update, length in zip(runs, saved, lengths, strict=True):
        assert re.search(rf"resuming .*\b{update}\b", (folder / "train.log").read_text())
        assert logged_updates(folder) == list(range(1, length + 1))
        result = json.loads((folder / "result.json").read_text())
        assert result["provenance"]["ranks"] == (2 if folder == runs[0] else 1)
    assert (tmp_path / "runs/two/report.html").exists()


def test_the_recipe_for_a_cluster(slurm, tmp_path):
    cuts = "--set=train.steps=4 '--set=data={train_size: 100, dev_size: 5, test_size: 5}'"
    walk(ROOT / "docs/recipes/cluster.md", tmp_path, cuts, **slurm)
    systems = json.loads((tmp_path / "runs/shared/results.json").read_text())["systems"]
    assert [len(system["runs"]) for system in systems] == [2] * 5
