"""CTranslate2, given our weights, is an independent check of the Transformer and its decoder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import ctranslate2
import pytest
import sentencepiece

CONVERTER = Path(__file__).parents[2] / "tools/convert_to_ctranslate2.py"
SMALL = {"type": "transformer", "layers": 2, "d_model": 32, "d_ff": 64, "attention": {"heads": 4}}
WORDS = ["red", "green", "blue", "dog", "cat", "bird", "sees", "hears", "and", "today", "über"]


def sentence(number):
    """Three to five words: the digits of the number, scrambled by a multiplier."""
    digits = number * 7919
    return [WORDS[digits // len(WORDS) ** place % len(WORDS)] for place in range(3 + number % 3)]


SOURCES = [" ".join(sentence(number)) for number in range(2000, 2100)]


def attnlab(*arguments, text=None):
    command = [os.environ["ATTNLAB"], *map(str, arguments), "--precision", "fp32", "--quiet"]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def train(folder, model, steps, joint=True):
    """A run that reverses sentences and writes them in capitals."""
    pairs = [sentence(number) for number in range(2000)]
    for part, chosen in (("train", pairs), ("dev", pairs[:4])):
        (folder / f"{part}.source").write_text("".join(" ".join(s) + "\n" for s in chosen))
        (folder / f"{part}.target").write_text(
            "".join(" ".join(reversed(s)).upper() + "\n" for s in chosen)
        )
    config = {
        "data": {
            part: {"source": f"{part}.source", "target": f"{part}.target"}
            for part in ("train", "dev")
        },
        "vocab": {"size": 500, "joint": joint},
        "model": model,
        "train": {
            "steps": steps,
            "batch_tokens": 256,
            "optimizer": {"lr": 0.005},
            "schedule": {"type": "constant"},
        },
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    attnlab("train", folder / "config.yaml", "--out", folder / "run")
    return folder / "run"


def convert(run, out):
    command = [sys.executable, CONVERTER, run, out]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("settings", "joint"),
    [
        ({}, True),
        ({"tie_embeddings": "all", "sinusoids": "halves"}, True),
        ({"tie_embeddings": "none", "positions": "learned"}, False),
        ({"tie_embeddings": "input", "hidden_bias": False}, True),
        ({"positions": "none", "norm_eps": 0.1}, True),
        ({"norm": "pre", "scale_embeddings": False, "output_bias": True}, True),
        ({"norm": "pre", "final_norm": False}, True),
        ({"norm": "post", "final_norm": True}, True),
        ({"attention": {"heads": 4, "score": "dot", "bias": False}}, True),
        ({"attention": {"heads": 3, "d_k": 16, "d_v": 16, "encoder": {"heads": 1}}}, True),
    ],
    ids=str,
)
def test_greedy_lines_and_their_probabilities_are_the_same(tmp_path, settings, joint):
    run = train(tmp_path, SMALL | settings, steps=200, joint=joint)
    table = attnlab("translate", run, "--beam", 1, "--nbest", 1, text="\n".join(SOURCES))
    _, _, log_probabilities, lines = zip(
        *(row.split("\t") for row in table.splitlines()), strict=True
    )
    assert len(set(lines)) > len(SOURCES) / 2, "the model must have learnt to read its source"

    out = tmp_path / "converted"
    assert convert(run, out).stderr == ""
    source, target = (
        sentencepiece.SentencePieceProcessor(model_file=str(out / f"{side}.model"))
        for side in ("source", "target")
    )
    translator = ctranslate2.Translator(str(out), compute_type="float32")
    sources = source.encode(SOURCES, out_type=str)
    outputs = [
        translator.translate_batch(
            [pieces], beam_size=1, min_decoding_length=0, max_decoding_length=len(pieces) + 50
        )[0].hypotheses[0]
        for pieces in sources
    ]
    assert [target.decode(output) for output in outputs] == list(lines)
    assert [
        sum(one.log_probs) for one in translator.score_batch(sources, outputs)
    ] == pytest.approx(list(map(float, log_probabilities)), abs=1e-3)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ({"type": "rnn"}, "model.type is rnn"),
        (SMALL | {"start_token": "zero"}, "model.start_token is zero"),
        (
            SMALL | {"attention": {"heads": 4, "source": {"score": "additive"}}},
            "model.attention.source.score is additive",
        ),
        (SMALL | {"attention": {"heads": 4, "d_k": 4, "d_v": 8}}, "d_k 4 and d_v 8"),
        (SMALL | {"attention": {"heads": 4, "source": {"heads": 2}}}, "source has 2"),
        (SMALL | {"attention": {"heads": 4, "projections": False}}, "has no projections"),
    ],
)
def test_what_ctranslate2_cannot_express_is_refused_with_the_reason(tmp_path, model, reason):
    result = convert(train(tmp_path, model, steps=1), tmp_path / "converted")
    assert result.returncode == 2
    assert reason in result.stderr
    assert not (tmp_path / "converted").exists()


def test_an_existing_folder_is_left_alone(tmp_path):
    run = train(tmp_path, SMALL, steps=1)
    before = sorted(run.iterdir())
    result = convert(run, run)
    assert (result.returncode, sorted(run.iterdir())) == (2, before)
    assert "exists already" in result.stderr


def test_a_folder_that_is_not_a_run_is_named(tmp_path):
    result = convert(tmp_path, tmp_path / "converted")
    assert result.returncode == 2
    assert "it has no config.yaml" in result.stderr
