"""transformers, on weights that attnlab did not train, is an independent check of its blocks.

The tests also print each tool's CPU seconds for greedy search: in fp32 on one thread, without
loading the model.
"""

import gzip
import json
import os
import resource
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ctranslate2
import pytest
import torch
import transformers

PREFIX = "translate English to German: "
LINES = 200
EXTRA_TOKENS = 50  # Every tool's cap on an output, beyond its source's length
BATCH = 50


@dataclass
class Subject:
    name: str
    run: Path
    tokenizer: Any
    model: Any

    def sources(self, lines: list[str]) -> Any:
        return self.tokenizer([PREFIX + line for line in lines], padding=True, return_tensors="pt")

    def text(self, source_tokens: int, output: list[int]) -> str:
        """Without padding and the end token, and with SentencePiece's spelling of <unk>."""
        capped = [token for token in output[: source_tokens - 1 + EXTRA_TOKENS] if token > 1]
        return " ".join(self.tokenizer.decode(capped).replace("<unk>", " ⁇ ").split())


def attnlab(*arguments: object, text: str | None = None) -> str:
    command = [os.environ["ATTNLAB"], *map(str, arguments), "--quiet"]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.fixture(scope="module")
def pairs(tmp_path_factory: pytest.TempPathFactory) -> tuple[list[str], list[str]]:
    """The first lines of Multi30k's test2016. Inspecting the corpus downloads it."""
    config = tmp_path_factory.mktemp("data") / "config.yaml"
    config.write_text("data: {corpus: multi30k/raw}\nvocab: {type: word}\n")
    attnlab("data", "inspect", config)
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "attnlab/data")
    folders = [*filter(None, os.environ.get("ATTNLAB_DATA", "").split(":")), cache]

    def side(language: str) -> list[str]:
        files = (Path(one, f"multi30k/raw/test_2016_flickr.{language}.gz") for one in folders)
        text = gzip.decompress(next(filter(Path.exists, files)).read_bytes()).decode()
        return text.splitlines()[:LINES]

    return side("en"), side("de")


@pytest.fixture(scope="module", params=["google-t5/t5-small", "google/flan-t5-small"])
def subject(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Subject:
    run = tmp_path_factory.mktemp("run")
    printed = attnlab("import", request.param, "--out", run, "--prefix", PREFIX)
    model = transformers.T5ForConditionalGeneration.from_pretrained(request.param).eval()
    assert printed == f"{run}: {model.num_parameters()} parameters\n"
    tokenizer = transformers.AutoTokenizer.from_pretrained(request.param)
    return Subject(request.param, run, tokenizer, model)


@torch.inference_mode()
def test_log_probabilities_agree(
    subject: Subject, pairs: tuple[list[str], list[str]], tmp_path: Path
) -> None:
    # The last pair is long enough to reach every bucket of distances.
    sources, targets = ([*side, " ".join(side[:12])] for side in pairs)
    for name, lines in (("sources", sources), ("targets", targets)):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
    files = (tmp_path / "sources", tmp_path / "targets")
    rows = attnlab("force", subject.run, *files, "--json", "--precision=fp32").splitlines()

    piece_gaps, line_gaps = [], []
    for start in range(0, len(sources), BATCH):
        labels = subject.tokenizer(targets[start:][:BATCH], padding=True, return_tensors="pt")
        inputs = subject.sources(sources[start:][:BATCH])
        # In float32, a sum over 32,128 pieces would itself be off by a little.
        logs = subject.model(**inputs, labels=labels.input_ids).logits.double().log_softmax(2)
        gold = logs.gather(2, labels.input_ids[:, :, None])[:, :, 0]
        for row, theirs, mask in zip(
            rows[start:][:BATCH], gold, labels.attention_mask, strict=True
        ):
            gaps = torch.tensor(json.loads(row)["piece_log_probabilities"]) - theirs[mask == 1]
            piece_gaps.append(gaps.abs().max().item())
            line_gaps.append(gaps.sum().abs().item())
    print(f"\n{subject.name}: at most {max(piece_gaps):.1e} a piece, {max(line_gaps):.1e} a line")
    assert max(piece_gaps + line_gaps) < 1e-3


def greedy_by_attnlab(subject: Subject, lines: list[str]) -> tuple[list[str], float]:
    def translate(some: list[str]) -> tuple[list[str], float]:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        cap = f"--set=decode={{max_length_ratio: 1, max_length_extra: {EXTRA_TOKENS}}}"
        flags = ("--beam=1", "--precision=fp32", "--threads=1", cap)
        output = attnlab("translate", subject.run, *flags, text="\n".join(some))
        return output.splitlines(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    outputs, seconds = translate(lines)
    return outputs, seconds - translate([])[1]


def greedy_by_transformers(subject: Subject, lines: list[str]) -> tuple[list[str], float]:
    start = time.process_time()
    order = sorted(range(len(lines)), key=lambda line: len(lines[line]))
    outputs = [""] * len(lines)
    for first in range(0, len(lines), BATCH):
        batch = order[first : first + BATCH]
        inputs = subject.sources([lines[line] for line in batch])
        most = inputs.input_ids.shape[1] + EXTRA_TOKENS
        found = subject.model.generate(**inputs, num_beams=1, do_sample=False, max_new_tokens=most)
        for line, mask, tokens in zip(batch, inputs.attention_mask, found, strict=True):
            outputs[line] = subject.text(int(mask.sum()), tokens[1:].tolist())
    return outputs, time.process_time() - start


def greedy_by_ctranslate2(
    subject: Subject, lines: list[str], folder: Path
) -> tuple[list[str], float]:
    ctranslate2.converters.TransformersConverter(subject.name).convert(str(folder))
    translator = ctranslate2.Translator(str(folder), compute_type="float32", intra_threads=1)
    start = time.process_time()
    sources = [[*subject.tokenizer.tokenize(PREFIX + line), "</s>"] for line in lines]
    results = translator.translate_batch(
        sources,
        beam_size=1,
        max_batch_size=2048,
        batch_type="tokens",
        max_decoding_length=max(map(len, sources)) + EXTRA_TOKENS,
    )
    outputs = [
        subject.text(len(source), subject.tokenizer.convert_tokens_to_ids(result.hypotheses[0]))
        for source, result in zip(sources, results, strict=True)
    ]
    return outputs, time.process_time() - start


def test_greedy_outputs_agree(
    subject: Subject, pairs: tuple[list[str], list[str]], tmp_path: Path
) -> None:
    found = {
        "attnlab": greedy_by_attnlab(subject, pairs[0]),
        "transformers": greedy_by_transformers(subject, pairs[0]),
        "CTranslate2": greedy_by_ctranslate2(subject, pairs[0], tmp_path / "converted"),
    }
    expected = found["transformers"][0]
    differing = {}
    for tool, (outputs, seconds) in found.items():
        differing[tool] = [pair for pair in zip(outputs, expected, strict=True) if len({*pair}) > 1]
        print(f"\n{subject.name}, {tool}: {seconds:.1f} s; {len(differing[tool])} lines differ")
    assert len(differing["attnlab"]) <= LINES // 100, differing["attnlab"]
