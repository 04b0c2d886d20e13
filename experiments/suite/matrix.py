"""Prints the suite's matrices of systems by tasks, as Markdown.

Usage: python3 matrix.py FOLDER

FOLDER has a folder for each study, as `runs` does, and `results` beside this file. The first matrix
is of models with self-attention, and the second of RNNs. Systems that have one name in several
studies share a row, with or without a leading "transformer-" or "gru-". A matrix leaves out a
column in which it has nothing to compare.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

System = dict[str, Any]


class Column(NamedTuple):
    title: str
    study: str
    test_set: str
    metric: str


COLUMNS = [
    Column("Multi30k, BLEU", "multi30k", "test2016", "bleu"),
    Column("Text, bits per byte", "text", "test-128", "bits_per_byte"),
    Column("Text at 4 × the context", "text", "test-512", "bits_per_byte"),
    Column("Longer copies, % right", "copy", "test", "exact"),
    Column("SCAN, % right", "scan", "test", "exact"),
    Column("Pronunciation, % right", "pronunciation", "mean/test", "exact"),
    Column("Hansards, BLEU", "hansards", "days", "bleu"),
    Column("Hansards, AER", "hansards", "test", "aer"),
]
LOSSES = {"loss", "bits_per_byte"}
LOWER_IS_BETTER = LOSSES | {"aer"}


def marked(scores: dict[str, Any], metric: str) -> str:
    """The mean, marked where the study's test found it better or worse than its baseline's."""
    score = scores[metric]
    mark = ""
    is_tested = score["p_adjusted"] is not None and score.get("verdict") != "withheld"
    if is_tested and score["p_adjusted"] < 0.05:
        mark = " ▲" if (score["delta"] < 0) == (metric in LOWER_IS_BETTER) else " ▼"
    return f"{score['mean']:.{3 if metric in LOSSES else 1}f}{mark}"


def cell(system: System, column: Column) -> str:
    """The score, with the loss beside a score of outputs. A baseline's is in italics."""
    scores = system["scores"].get(column.test_set, {})
    if column.metric not in scores:
        return ""
    text = marked(scores, column.metric)
    if "loss" in scores and column.metric not in LOWER_IS_BETTER:
        text += f" ({marked(scores, 'loss')})"
    return text if system["baseline"] else f"*{text}*"


def as_text(name: str) -> str:
    return re.sub(r"[\\`*\[\]<>|~&]|(?<!\w)_|_(?!\w)", lambda found: "\\" + found[0], name)


def has_self_attention(system: System) -> bool:
    return "decoder" in system["runs"][0]["fused"]


def finished_systems(folder: Path, study: str) -> list[System]:
    file = folder / study / "results.json"
    systems = json.loads(file.read_text(encoding="utf-8"))["systems"] if file.exists() else []
    return [system for system in systems if system["runs"]]


def cells_by_row(systems: list[System], column: Column) -> dict[str, str]:
    """A name keeps its architecture only where that tells two systems apart."""
    ideas = [re.sub(r"^(transformer|gru)-", "", system["name"]) for system in systems]
    return {
        idea if ideas.count(idea) == 1 else system["name"]: text
        for idea, system in zip(ideas, systems, strict=True)
        if (text := cell(system, column))
    }


def matrix(folder: Path, title: str, self_attention: bool) -> str:
    columns: dict[str, dict[str, str]] = {}
    for column in COLUMNS:
        systems = finished_systems(folder, column.study)
        cells = cells_by_row(
            [s for s in systems if has_self_attention(s) == self_attention], column
        )
        if len(cells) > 1:
            columns[column.title] = cells
    if not columns:
        return ""
    rows = [[title, *columns], ["---"] + ["---:"] * len(columns)]
    for name in dict.fromkeys(name for cells in columns.values() for name in cells):
        rows.append([as_text(name), *(cells.get(name, "") for cells in columns.values())])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def matrices(folder: Path) -> str:
    found = [matrix(folder, "In a Transformer", True), matrix(folder, "In an RNN", False)]
    if not any(found):
        sys.exit(f"error: {folder} holds no study of the suite with two finished systems")
    return "\n".join(filter(None, found))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(matrices(Path(sys.argv[1])), end="")
