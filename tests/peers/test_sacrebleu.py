"""`attnlab score` against sacreBLEU and jiwer, on generated text that is hard to tokenise."""

import json
import os
import random
import subprocess
import sys
import unicodedata
from pathlib import Path

import jiwer
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.metrics.base import Metric

TOKENIZERS = ["13a", "intl", "zh", "char", "none"]

SAMPLER = """
    the The THE cat dog it's well-known U.S. e.g. 3.5 1,000 1999. 1999-2000 -7 .5 a.b ... ,, .,
    &amp; &quot; &lt; &gt; &amp;lt; &amp;quot; <skipped> <unk> </s> (so) "yes" 'no' a/b x_y #1 50%
    $5 5€ m² ½ ٣,٥ Ⅷ «oui» „ja“ ¿qué? l’eau — … ™ © 😀 👩‍🔬 café cafe\u0301 Straße STRAẞE ǅ ﬁ
    İstanbul ISPARTA ΟΔΟΣ ΣΑΣ Σ ΑΣ'Α ΑΣ. ªΣ ΑΣ\u0301 Привет 我 今天 喜欢猫。 ，Ａ１ 𠀀𠀁 カナ 한국어
    ภาษา עברית a\u200bb so\u00adft \\ ^ ` { | } ~ [ ] @ : ; = + * - ' . , ! ?
"""
WORDS = SAMPLER.split()
GAPS = [" "] * 20 + [""] * 8 + list("\t\v\f\x1c\x1f\x85\u00a0\u2009\u2028\u2029\u202f\u3000")

# Characters old enough for any Python and ICU to know. A CR or a byte-order mark belongs to
# the file's format, and U+0295 stopped being a lowercase letter in Unicode 17.
CHARACTERS = [
    letter
    for letter in map(chr, range(1, sys.maxunicode + 1))
    if unicodedata.ucd_3_2_0.category(letter) not in ("Cn", "Co", "Cs")
    and letter not in "\n\r\ufeff\u0295"
]


def draw_word(generator: random.Random) -> str:
    pool = CHARACTERS if generator.random() < 0.1 else WORDS
    return generator.choice(pool) + generator.choice(GAPS)


def draw_files(seed: int, references: int) -> list[list[str]]:
    """An output and its references: noisy copies of the same sentences, some of them empty."""
    generator = random.Random(seed)
    sentences = [
        [draw_word(generator) for _ in range(generator.choice([0, 1, 2, 5, 12, 25]))]
        for _ in range(300)
    ]

    def disturb(word: str) -> str:
        changes = [word, "", word.upper(), word.lower(), word + draw_word(generator)]
        return generator.choices(changes, weights=[16, 1, 1, 1, 1])[0]

    return [["".join(map(disturb, words)) for words in sentences] for _ in range(1 + references)]


# Our departures from the peers, turned off.
AS_GIVEN = ["--literal", "--no-nfc", "--subwords", "none"]


def our_scores(folder, files, flags):
    paths = [folder / f"{index}.txt" for index in range(len(files))]
    for path, lines in zip(paths, files, strict=True):
        path.write_bytes("".join(line + "\n" for line in lines).encode())
    command = [os.environ["ATTNLAB"], "score", *paths[1:], "-i", paths[0], "--json", *flags]
    return json.loads(subprocess.check_output(command))


def check_equal(
    folder: Path, files: list[list[str]], flags: list[str], peers: dict[str, Metric]
) -> None:
    ours = our_scores(folder, files, [*flags, "-m", *peers])
    for key, peer in peers.items():
        theirs = peer.corpus_score(files[0], files[1:])
        assert theirs.score > 0
        assert ours[key]["score"] == pytest.approx(theirs.score, abs=1e-9)
        settings = str(peer.get_signature()).partition("|version:")[0]
        assert ours[key]["signature"].startswith(settings + "|version:attnlab-")


@pytest.mark.parametrize("references", [1, 3])
@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_scores_equal_sacrebleu(
    tmp_path: Path, tokenizer: str, lowercase: bool, references: int
) -> None:
    files = draw_files(TOKENIZERS.index(tokenizer), references)
    peers = {
        "bleu": BLEU(tokenize=tokenizer, lowercase=lowercase),
        "chrf": CHRF(lowercase=lowercase),
        "chrf++": CHRF(lowercase=lowercase, word_order=2),
        "ter": TER(),
    }
    flags = [*AS_GIVEN, "--tokenize", tokenizer] + ["--lowercase"] * lowercase
    check_equal(tmp_path, files, flags, peers)


@pytest.mark.parametrize("tokenizer", ["13a", "intl", "zh"])
def test_every_character_is_split_and_lowercased_alike(tmp_path: Path, tokenizer: str) -> None:
    rows = [CHARACTERS[start : start + 50] for start in range(0, len(CHARACTERS), 50)]
    lines = [" ".join(f"AΣ{letter}.{letter}" for letter in row) for row in rows]
    # An unmatched word on each line makes the score depend on the number of words.
    files = [[line + " z" for line in lines], [line.lower() for line in lines]]
    peers = {"bleu": BLEU(tokenize=tokenizer, lowercase=True)}
    check_equal(tmp_path, files, [*AS_GIVEN, "--tokenize", tokenizer, "--lowercase"], peers)


@pytest.mark.parametrize("seed", range(3))
def test_ter_equals_sacrebleu_on_reordered_text(tmp_path: Path, seed: int) -> None:
    """Few words, moved phrases and uneven lengths reach the search's ties and limits."""
    generator = random.Random(seed)
    files: list[list[str]] = [[], []]
    for length in [0, 1, 3, 8, 8, 15, 15, 30, 30, 70, 130] * 3:
        words = generator.choices("abcdefghijkl"[: generator.choice([3, 12])], k=length)
        files[1].append(" ".join(words))
        for _ in range(generator.randrange(4)):
            start, middle, end = sorted(generator.choices(range(length + 1), k=3))
            words[start:end] = words[middle:end] + words[start:middle]
        files[0].append(" ".join((words * 2)[: generator.choice([1, 2, length, length + 40])]))
    check_equal(tmp_path, files, AS_GIVEN, {"ter": TER()})


@pytest.mark.parametrize("seed", range(3))
def test_edit_rates_equal_jiwer(tmp_path: Path, seed: int) -> None:
    output, reference = draw_files(seed, 1)
    ours = our_scores(tmp_path, [output, reference], [*AS_GIVEN, "-m", "wer", "cer"])
    assert ours["wer"]["score"] == pytest.approx(100 * jiwer.wer(reference, output), abs=1e-9)
    assert ours["cer"]["score"] == pytest.approx(100 * jiwer.cer(reference, output), abs=1e-9)


def draw_sentences(words: str, gap: str, stop: str, references: int) -> list[list[str]]:
    """An output and its references, as people write: noisy copies of the same sentences."""
    generator = random.Random(0)
    pool = words.split()
    sentences = [generator.choices(pool, k=generator.randint(4, 20)) for _ in range(100)]

    def disturb(word: str) -> str:
        return generator.choice(pool) if generator.random() < 0.2 else word

    return [
        [gap.join(map(disturb, sentence)) + stop for sentence in sentences]
        for _ in range(1 + references)
    ]


@pytest.mark.parametrize(
    ("words", "gap", "stop", "tokenizer"),
    [
        ("The dog, it's (so) well-known „Straße“ café 3.5 U.S. 50%", " ", ".", "13a"),
        ("나는 오늘 개를 아주 좋아한다 학교에 간다", " ", ".", "13a"),
        ("मुझे कुत्ते बहुत पसंद हैं घर", " ", "।", "13a"),
        ("我 今天 很 喜欢 狗 ， 2024年 AI", "", "。", "zh"),
        ("私は 犬が 好きです 今日 コンピュータ 、", "", "。", "char"),
        ("the dog &apos;s ball , u.s. runs", " ", " .", "none"),
    ],
)
def test_defaults_equal_sacrebleu_with_the_tokenizer_of_the_text(
    tmp_path: Path, words: str, gap: str, stop: str, tokenizer: str
) -> None:
    files = draw_sentences(words, gap, stop, 2)
    check_equal(tmp_path, files, [], {"bleu": BLEU(tokenize=tokenizer), "chrf": CHRF()})


def test_default_edit_rates_equal_the_peers_on_ordinary_text(tmp_path: Path) -> None:
    output, reference = files = draw_sentences("The dog, it's (so) café 3.5", " ", ".", 1)
    check_equal(tmp_path, files, [], {"ter": TER()})
    ours = our_scores(tmp_path, files, ["-m", "wer", "cer"])
    assert ours["wer"]["score"] == pytest.approx(100 * jiwer.wer(reference, output), abs=1e-9)
    assert ours["cer"]["score"] == pytest.approx(100 * jiwer.cer(reference, output), abs=1e-9)


def test_a_blank_reference_is_sacrebleus_missing_one(tmp_path: Path) -> None:
    output, first, second = draw_sentences("a b c d e f g h", " ", "", 2)
    output = [line[: len(line) // 3] for line in output]
    second[::2] = [""] * len(second[::2])
    peers = {"bleu": BLEU(), "chrf": CHRF(), "ter": TER()}
    ours = our_scores(tmp_path, [output, first, second], ["-m", *peers])
    for key, peer in peers.items():
        theirs = peer.corpus_score(output, [first, [line or None for line in second]])
        assert ours[key]["score"] == pytest.approx(theirs.score, abs=1e-9)
        assert ours[key]["signature"].startswith(str(peer.get_signature()).partition("|version")[0])
