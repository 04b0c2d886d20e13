"""One timed training run of each contender, in real target tokens a second."""

import json
import math
import re
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from processes import (
    ATTNLAB,
    HERE,
    Finished,
    Measurement,
    environment,
    example_plugin,
    run,
    tuned_allocator,
)
from workloads import (
    BATCH_TOKENS,
    LABEL_SMOOTHING,
    LEARNING_RATE,
    Config,
    Corpus,
    attnlab_config,
)


@dataclass
class Job:
    model: Config
    corpus: Corpus
    threads: int
    warm_up: int  # updates before the clock starts
    timed: int
    device: str = "cpu"
    batch_tokens: int = BATCH_TOKENS

    @property
    def updates(self) -> int:
        return self.warm_up + self.timed

    def measurement(
        self, tokens: float, seconds: float, process: Finished, **details: Any
    ) -> Measurement:
        details |= {"timed_updates": self.timed, "tokens_an_update": round(tokens / self.timed)}
        return Measurement(tokens / seconds, process.peak_mib, details)


def plugins_for(model: Config) -> list[Path]:
    return [example_plugin()] if model["attention"]["score"] == "distance" else []


def attnlab(job: Job, precision: str, *more_flags: str) -> Measurement:
    train = {
        "steps": job.updates,
        "log_every": math.gcd(job.warm_up, job.timed),
        "batch_tokens": job.batch_tokens,
        "micro_batch_tokens": job.batch_tokens,
    }
    config = attnlab_config(job.model, job.corpus, train)
    out = job.corpus.folder / "attnlab"
    shutil.rmtree(out, ignore_errors=True)
    flags = ["--device", job.device, "--precision", precision, "--threads", job.threads]
    flags += [f"--plugin={file}" for file in plugins_for(job.model)]
    process = run([ATTNLAB, "train", config, "--out", out, *flags, *more_flags])
    rows = map(json.loads, (out / "metrics.jsonl").read_text().splitlines())
    by_update = {row["update"]: row for row in rows}
    first, last = by_update[job.warm_up], by_update[job.updates]
    result = json.loads((out / "result.json").read_text())
    return job.measurement(
        last["target_tokens"] - first["target_tokens"],
        last["train_seconds"] - first["train_seconds"],
        process,
        parameters=result["parameters"],
        fused=result["fused"],
    )


def stock(job: Job, precision: str, tuned: bool) -> Measurement:
    request = {
        "model": job.model,
        "files": [str(file) for file in job.corpus.ids],
        "vocabulary": job.corpus.size,
        "end": job.corpus.end,
        "batch_tokens": job.batch_tokens,
        "device": job.device,
        "smoothing": LABEL_SMOOTHING,
        "rate": LEARNING_RATE,
        "precision": precision,
        "threads": job.threads,
        "warm_up": job.warm_up,
        "timed": job.timed,
    }
    command = [sys.executable, HERE / "peers/stock_train.py", json.dumps(request)]
    process = run(command, tuned_allocator() if tuned else {})
    answer = process.answer()
    return job.measurement(
        answer["tokens"], answer["seconds"], process, parameters=answer["parameters"]
    )


def word_list(corpus: Corpus, reserved: int) -> list[str]:
    """The commonest pieces: with a peer's own control tokens, as many as the vocabulary has."""
    counts = Counter({str(piece): 0 for piece in range(len(corpus.pieces))})
    for file in corpus.ids:
        with file.open() as lines:
            counts.update(word for line in lines for word in line.split())
    return [word for word, _ in counts.most_common(len(corpus.pieces) - reserved)]


def from_log(job: Job, process: Finished, tokens_pattern: str) -> Measurement:
    """Times a peer by the arrival of its log's lines, of which one an update gives its tokens."""
    updates = [
        (arrival, float(match[1].replace(",", "")))
        for arrival, line in process.lines
        if (match := re.search(tokens_pattern, line))
    ]
    tokens = sum(count for _, count in updates[job.warm_up : job.updates])
    seconds = updates[job.updates - 1][0] - updates[job.warm_up - 1][0]
    return job.measurement(tokens, seconds, process)


def fairseq(job: Job) -> Measurement:
    """In fp32: its --bf16 asks for a TPU, and its mixed precision for a GPU."""
    folder, model = job.corpus.folder, job.model
    words = "".join(f"{word} 1\n" for word in word_list(job.corpus, reserved=4))
    for language in ("en", "de"):
        (folder / f"dict.{language}.txt").write_text(words)
        (folder / f"valid.en-de.{language}").write_text(words.split()[0] + "\n")
    heads = model["attention"]["heads"]
    shape = " ".join(
        f"""--{side}-layers {model["layers"]} --{side}-embed-dim {model["d_model"]}
        --{side}-ffn-embed-dim {model["d_ff"]} --{side}-attention-heads {heads}"""
        for side in ("encoder", "decoder")
    )
    # --max-tokens counts padding, on the longer side: a tenth more gives as many real tokens.
    flags = f"""--cpu --arch transformer {shape} --share-all-embeddings --dropout {model["dropout"]}
        --criterion label_smoothed_cross_entropy --label-smoothing {LABEL_SMOOTHING}
        --optimizer adam --lr {LEARNING_RATE} --max-tokens {BATCH_TOKENS * 11 // 10}
        --max-update {job.updates} --source-lang en --target-lang de --dataset-impl raw
        --num-workers 0 --log-interval 1 --log-format json --no-save --disable-validation"""
    program = environment("fairseq") / "bin/fairseq-train"
    process = run(
        [program, folder, "--save-dir", folder / "fairseq", *flags.split()],
        {"OMP_NUM_THREADS": str(job.threads), **tuned_allocator()},
    )
    return from_log(job, process, r'train_inner.*"wpb": "([\d.]+)"')


def marian(job: Job) -> Measurement:
    """In fp32, all that it has on a CPU, and with a share of each batch for each thread."""
    folder, model = job.corpus.folder, job.model
    words = ["</s>", "<unk>", *word_list(job.corpus, reserved=2)]
    vocabulary = folder / "marian.yml"
    vocabulary.write_text("".join(f'"{word}": {index}\n' for index, word in enumerate(words)))
    flags = f"""--type transformer --enc-depth {model["layers"]} --dec-depth {model["layers"]}
        --dim-emb {model["d_model"]} --transformer-dim-ffn {model["d_ff"]}
        --transformer-heads {model["attention"]["heads"]} --transformer-ffn-activation relu
        --tied-embeddings-all --transformer-dropout {model["dropout"]} --clip-norm 0
        --label-smoothing {LABEL_SMOOTHING} --learn-rate {LEARNING_RATE} --seed 1
        --mini-batch-words {BATCH_TOKENS} --mini-batch 100 --maxi-batch 1000 --max-length 1024
        --cpu-threads {job.threads} --sync-sgd --workspace 1024
        --after {job.updates}u --disp-freq 1 --disp-label-counts --no-reload --overwrite"""
    files = ["--model", folder / "marian.npz", "--train-sets", *job.corpus.ids]
    program = environment("marian") / "bin/pymarian"
    command = [program, "train", *files, "--vocabs", vocabulary, vocabulary, *flags.split()]
    return from_log(job, run(command, tuned_allocator()), r"Up\. \d+ .* @ ([\d,]+) after")


def product_limit(threads: int, precision: str) -> Measurement:
    """In GFLOP/s."""
    request = json.dumps({"threads": threads, "precision": precision})
    process = run([sys.executable, HERE / "peers/product_limit.py", request], tuned_allocator())
    rates = process.answer()
    return Measurement(max(rates.values()), process.peak_mib, rates)
