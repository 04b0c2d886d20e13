"""What `save_pretrained` writes is imported, and cuts and scores lines as `transformers` does.

The tokenizers are real ones. The model is tiny and random, which keeps the tests quick.
"""

import json
import os
import subprocess
import unicodedata
from pathlib import Path
from typing import Any

import pytest
import tokenizers
import torch
import transformers

LINES = [
    "A dog runs through the snow.",
    "<extra_id_0> dog<extra_id_1>, the <extra_id_2> <extra_id_3>s<extra_id_4><extra_id_10>",
    '(<extra_id_0>) "<extra_id_99>" <extra_id_100> <extra_id_1',
    "<extra_id_7>",
    "{a} b { c }{ x<ORG>y <ORG> <ORG>ANS <ORGANS> {",
    "\uff5bfull width\uff5d and \uff1cORG\uff1e",
    "m² … ½ ﬁsh café naïve ÆØÅ ß №5 ™",
    "x³ is kept, x <sep> y<sep>z , a<L> b <L> c<R> d <R> e",
    "snow snowy unsnow snow_ (snow) ésnow snow",
    "猫が好き 😀😀 привет a~b \\ ^",
    "\u00b4 a\u200bb soft\u00adhyphen \ufeffmark",
    "qux a qux aqux (qux) a\u200cb",
]
ADDED = [
    "{",
    "}",
    "<ORG>",
    "<ORGANS>",
    tokenizers.AddedToken("³", normalized=False),
    tokenizers.AddedToken("<sep>", lstrip=True, rstrip=True, special=True),
    tokenizers.AddedToken("<L>", lstrip=True),
    tokenizers.AddedToken("<R>", rstrip=True),
    tokenizers.AddedToken("snow", single_word=True),
    "▁qux",
    tokenizers.AddedToken("\u200c", normalized=False),
]


def run_attnlab(*arguments: object) -> str:
    command = [os.environ["ATTNLAB"], *map(str, arguments), "--quiet"]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def tiny_model(folder: Path, dtype: torch.dtype) -> Any:
    """Saves it in shards, and returns it with those weights in float32."""
    torch.manual_seed(1)
    config = transformers.T5Config(
        d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2, decoder_start_token_id=0
    )
    model = transformers.T5ForConditionalGeneration(config).to(dtype)
    model.save_pretrained(folder, max_shard_size="2KB")
    assert (folder / "model.safetensors.index.json").exists()
    return model.float().eval()


@pytest.mark.parametrize(
    ("name", "options", "dtype"),
    [
        ("google-t5/t5-small", {}, torch.float16),
        ("google/flan-t5-small", {}, torch.bfloat16),
        ("google-t5/t5-small", {"from_slow": True, "legacy": True}, torch.float32),
        ("google-t5/t5-small", {"from_slow": True, "legacy": False}, torch.float32),
    ],
)
@torch.inference_mode()
def test_awkward_lines_agree(
    name: str, options: dict[str, bool], dtype: torch.dtype, tmp_path: Path
) -> None:
    saved, run, lines = tmp_path / "saved", tmp_path / "run", tmp_path / "lines"
    model = tiny_model(saved, dtype)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    tokenizer.add_tokens(ADDED)
    tokenizer.save_pretrained(saved)
    run_attnlab("import", saved, "--out", run)

    lines.write_text("\n".join(LINES), encoding="utf-8")
    (tmp_path / "sources").write_text("\n".join([LINES[0]] * len(LINES)), encoding="utf-8")
    flags = ("--json", "--precision=fp32", "--threads=1", "--set=decode.allow_unknown=true")
    rows = map(
        json.loads, run_attnlab("force", run, tmp_path / "sources", lines, *flags).splitlines()
    )
    source = tokenizer(LINES[0], return_tensors="pt").input_ids
    added = tokenizer.get_added_vocab()
    for line, row in zip(LINES, rows, strict=True):
        ids = tokenizer(unicodedata.normalize("NFC", line), return_tensors="pt").input_ids
        theirs = tokenizer.convert_ids_to_tokens(ids[0])
        # attnlab shows an added token with the space that it drops.
        assert len(row["pieces"]) == len(theirs), (row["pieces"], theirs)
        for own, other in zip(row["pieces"], theirs, strict=True):
            spelled = other.replace(" ", "▁")
            assert own == spelled or (other in added and own == "▁" + other), (own, theirs)
        logs = model(input_ids=source, labels=ids).logits.double().log_softmax(2)
        gold = logs.gather(2, ids[:, :, None]).flatten().tolist()
        assert row["piece_log_probabilities"] == pytest.approx(gold, abs=1e-4)
