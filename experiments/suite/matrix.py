"""Prints the suite's matrix of systems by tasks, as Markdown.

Usage: python3 matrix.py FOLDER

FOLDER has a folder for each study, as `runs` does, and `results` beside this file. Systems that
have one name in several studies share a row. A study that is missing leaves out its columns.
"""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

System = dict[str, Any]


class Column(NamedTuple):
    title: str
    study: str
    test_set: str
    metric: str


COLUMNS = [
    Column("Pronunciation, % right", "pronunciation", "mean/test", "exact"),
    Column("Hansards BLEU", "hansards", "days", "bleu"),
    Column("Hansards AER", "hansards", "test", "aer"),
    Column("Multi30k BLEU", "multi30k", "test2016", "bleu"),
    Column("SCAN, % right", "scan", "test", "exact"),
]
LOWER_IS_BETTER = {"aer"}


def score_cell(system: System, column: Column) -> str:
    """The mean, marked where the study's test found it better or worse than its baseline's."""
    score = system["scores"].get(column.test_set, {}).get(column.metric)
    if score is None:
        return ""
    mark = ""
    is_tested = score["p_adjusted"] is not None and score.get("verdict") != "withheld"
    if is_tested and score["p_adjusted"] < 0.05:
        mark = " ▲" if (score["delta"] < 0) == (column.metric in LOWER_IS_BETTER) else " ▼"
    return f"{score['mean']:.1f}{mark}"


def seconds_per_token(system: System) -> float:
    runs = system["runs"]
    return float(sum(r["train_seconds"] for r in runs) / sum(r["target_tokens"] for r in runs))


def costs(studies: Iterable[dict[str, System]]) -> dict[str, float]:
    """Each system's time over its baseline's, in the first study that has both.

    A baseline that has a cost of its own passes it on, so that a family shares one unit.
    """
    found: dict[str, float] = {}
    for systems in studies:
        for name, system in systems.items():
            baseline = system["baseline"] or name
            if baseline in systems:
                ratio = seconds_per_token(system) / seconds_per_token(systems[baseline])
                found.setdefault(name, ratio * found.get(baseline, 1))
    return found


def as_text(name: str) -> str:
    return re.sub(r"[\\`*\[\]<>|~&]|(?<!\w)_|_(?!\w)", lambda found: "\\" + found[0], name)


def matrix(folder: Path) -> str:
    studies: dict[str, dict[str, System]] = {}
    for column in COLUMNS:
        file = folder / column.study / "results.json"
        if file.exists():
            systems = json.loads(file.read_text(encoding="utf-8"))["systems"]
            studies[column.study] = {one["name"]: one for one in systems if one["runs"]}
    columns = [column for column in COLUMNS if studies.get(column.study)]
    if not columns:
        sys.exit(f"error: {folder} holds no finished run of the suite's studies")
    rows = [["System", *(column.title for column in columns), "Cost"]]
    rows.append(["---"] + ["---:"] * (len(columns) + 1))
    cost = costs(studies.values())
    for name in dict.fromkeys(name for systems in studies.values() for name in systems):
        cells = [
            score_cell(studies[column.study][name], column) if name in studies[column.study] else ""
            for column in columns
        ]
        rows.append([as_text(name), *cells, f"{cost[name]:.1f}" if name in cost else ""])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(matrix(Path(sys.argv[1])), end="")
