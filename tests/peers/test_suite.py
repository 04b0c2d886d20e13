"""The benchmark suite's files resolve, and the manual shows its committed results."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SUITE = ROOT / "experiments" / "suite"


def matrix(folder):
    return subprocess.check_output([sys.executable, SUITE / "matrix.py", folder], encoding="utf-8")


@pytest.mark.parametrize("results", sorted(SUITE.glob("results/*")), ids=lambda path: path.name)
def test_a_study_has_the_systems_of_its_results_and_all_are_whole(results):
    study = SUITE / f"{results.name}.yaml"
    command = [os.environ["ATTNLAB"], "describe", study, "--json"]
    if "match_parameters" in study.read_text(encoding="utf-8"):
        command += ["--set", "data.task=copy"]  # Matching reads the data, which is a download.
    planned = json.loads(subprocess.check_output(command))["systems"]
    found = json.loads((results / "results.json").read_text(encoding="utf-8"))["systems"]
    assert [system["name"] for system in found] == [system["name"] for system in planned]
    assert not any(system["incomplete"] for system in found)
    assert all(system["tuned"] for system in found)
    assert not any({"trials", "edge"} & set(system["flags"]) for system in found)
    # In a search, each system makes as many trials as it needs.
    if not re.search(r"\b(tune|space): auto\b", study.read_text(encoding="utf-8")):
        assert len({len(system["trials"]) for system in found}) == 1


def test_the_manual_shows_the_matrix_of_the_committed_results():
    page = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    assert matrix(SUITE / "results") in page


def system(name, baseline=None, delta=0, p=None, sites=("source",), verdict=None):
    score = {"mean": 20 + delta, "delta": delta, "p_adjusted": p, "verdict": verdict}
    return {
        "name": name,
        "baseline": baseline,
        "scores": {"days": {"bleu": score, "loss": score}, "test": {"aer": score, "exact": score}},
        "runs": [{"fused": dict.fromkeys(sites, True)}],
    }


def lines(folder, **studies):
    for name, systems in studies.items():
        (folder / name).mkdir()
        (folder / name / "results.json").write_text(json.dumps({"systems": systems}))
    return [line for line in matrix(folder).splitlines() if "---" not in line]


def test_the_matrix_marks_each_score_and_loss_by_its_direction(tmp_path):
    systems = [
        system("base_1"),
        system("a|<b>", "base_1", delta=2, p=0.04),
        system("open", "base_1", delta=-1, p=0.06),
        system("lucky", "base_1", delta=3, p=0.01, verdict="withheld"),
    ]
    assert lines(tmp_path, hansards=systems) == [
        "| In an RNN | Hansards, BLEU | Hansards, AER |",
        "| base_1 | *20.0 (20.000)* | *20.0* |",
        r"| a\|\<b\> | 22.0 ▲ (22.000 ▼) | 22.0 ▼ |",
        "| open | 19.0 (19.000) | 19.0 |",
        "| lucky | 23.0 (23.000) | 23.0 |",
    ]


def test_an_idea_has_one_row_in_each_architecture(tmp_path):
    own = {"sites": ["decoder"]}
    copy = [system("rotary", **own), system("mine", "rotary", delta=1, **own)]
    scan = [
        system("transformer-mine", **own),
        system("mine", "transformer-mine", delta=2, **own),
        system("gru-mine", delta=3),
        system("gru-none", "gru-mine", delta=4, sites=[]),
        {**system("pending"), "runs": []},
    ]
    assert lines(tmp_path, copy=copy, scan=scan, hansards=[system("alone")]) == [
        "| In a Transformer | Longer copies, % right | SCAN, % right |",
        "| rotary | *20.0* |  |",
        "| mine | 21.0 | 22.0 |",
        "| transformer-mine |  | *20.0* |",
        "",
        "| In an RNN | SCAN, % right |",
        "| mine | *23.0* |",
        "| none | 24.0 |",
    ]
