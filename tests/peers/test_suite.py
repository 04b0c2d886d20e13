"""The benchmark suite's files resolve, and the manual shows its committed results."""

import json
import os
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
    command = [os.environ["ATTNLAB"], "describe", SUITE / f"{results.name}.yaml", "--json"]
    planned = json.loads(subprocess.check_output(command))["systems"]
    found = json.loads((results / "results.json").read_text(encoding="utf-8"))["systems"]
    assert [system["name"] for system in found] == [system["name"] for system in planned]
    assert not any(system["incomplete"] for system in found)
    assert len({len(system["trials"]) for system in found}) == 1


def test_the_manual_shows_the_matrix_of_the_committed_results():
    page = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    assert matrix(SUITE / "results") in page


def test_the_matrix_marks_by_direction_and_costs_by_token(tmp_path):
    def system(name, delta, p, seconds, tokens):
        score = {"mean": 20 + delta, "delta": delta, "p_adjusted": p}
        return {
            "name": name,
            "scores": {"days": {"bleu": score}, "test": {"aer": score}},
            "runs": [{"train_seconds": seconds, "target_tokens": tokens}],
        }

    systems = [
        system("base_1", 0, None, 10, 100),
        system("a|<b>", 2, 0.04, 60, 200),
        system("open", -1, 0.06, 5, 100),
    ]
    (tmp_path / "hansards").mkdir()
    (tmp_path / "hansards" / "results.json").write_text(json.dumps({"systems": systems}))
    assert matrix(tmp_path).splitlines()[2:] == [
        "| base_1 | 20.0 | 20.0 | 1.0 |",
        r"| a\|\<b\> | 22.0 ▲ | 22.0 ▼ | 3.0 |",
        "| open | 19.0 | 19.0 | 0.5 |",
    ]
