"""Trains a stock PyTorch model on the job given as JSON, and prints its speed as JSON."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from stock_models import Recurrent, Transformer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

Pair = tuple[list[int], list[int]]
IGNORED = -100


def sorted_batches(files: list[str], end: int, batch_tokens: int) -> list[list[Pair]]:
    sources, targets = (
        [[*map(int, line.split()), end] for line in Path(file).read_text().splitlines()]
        for file in files
    )
    pairs = sorted(
        zip(sources, targets, strict=True), key=lambda pair: (len(pair[1]), len(pair[0]))
    )
    batches: list[list[Pair]] = [[]]
    tokens = 0
    for pair in pairs:
        if tokens + len(pair[1]) > batch_tokens:
            batches.append([])
            tokens = 0
        batches[-1].append(pair)
        tokens += len(pair[1])
    return batches


def spread(batches: list[list[Pair]], count: int) -> list[list[Pair]]:
    """Evenly over the lengths, so that a few batches stand for an epoch."""
    return [batches[(2 * index + 1) * len(batches) // (2 * count)] for index in range(count)]


def padded(sentences: list[list[int]], filler: int) -> Tensor:
    return pad_sequence([torch.tensor(ids) for ids in sentences], True, filler)


def collate(batch: list[Pair], end: int, device: torch.device) -> tuple[Tensor, ...]:
    tensors = (
        padded([source for source, _ in batch], end),
        torch.tensor([len(source) for source, _ in batch]),
        padded([[end, *target[:-1]] for _, target in batch], end),
        padded([target for _, target in batch], IGNORED),
    )
    return tuple(tensor.to(device) for tensor in tensors)


def main(job: dict[str, Any]) -> None:
    torch.set_num_threads(job["threads"])
    torch.manual_seed(1)
    architecture = Transformer if job["model"]["type"] == "transformer" else Recurrent
    device = torch.device(job["device"])
    model = architecture(job["model"], job["vocabulary"]).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=job["rate"], fused=True)

    def update(source: Tensor, lengths: Tensor, inputs: Tensor, labels: Tensor) -> None:
        with torch.autocast(device.type, torch.bfloat16, enabled=job["precision"] == "bf16"):
            loss = functional.cross_entropy(
                model(source, lengths, inputs).flatten(0, 1),
                labels.flatten(),
                ignore_index=IGNORED,
                label_smoothing=job["smoothing"],
            )
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    def clock() -> float:
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return time.perf_counter()

    batches = sorted_batches(job["files"], job["end"], job["batch_tokens"])
    warm_up, timed = (
        [collate(batch, job["end"], device) for batch in spread(batches, job[count])]
        for count in ("warm_up", "timed")
    )
    del batches
    for tensors in warm_up:
        update(*tensors)
    start = clock()
    for tensors in timed:
        update(*tensors)
    seconds = clock() - start
    tokens = sum(int((labels != IGNORED).sum()) for *_, labels in timed)
    parameters = sum(parameter.numel() for parameter in model.parameters())
    print(json.dumps({"tokens": tokens, "seconds": seconds, "parameters": parameters}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
