# /// script
# requires-python = ">=3.10"
# dependencies = ["ctranslate2", "numpy", "PyYAML", "safetensors", "sentencepiece"]
# ///
"""Converts a Transformer's run folder to a CTranslate2 model with the same outputs.

The new folder also gets the SentencePiece models, as source.model and target.model.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy
import safetensors.numpy
import sentencepiece
import yaml
from ctranslate2 import specs
from ctranslate2.specs.common_spec import LayerNormSpec

Config = dict[str, Any]
Array = Any

SITES = ("encoder", "decoder", "source")
SINUSOID_POSITIONS = 2048  # CTranslate2 reads positions from a table, which limits a line's length

# Any other setting is refused, so that a new one cannot be dropped in silence.
STANDARD_MODEL: Config = {"norm_type": "layer", "activation": "relu", "start_token": "end"}
STANDARD_MODEL |= dict.fromkeys(("share_layers", "copy", "scale_output"), False)
MODEL_KEYS = {
    *STANDARD_MODEL,
    *("type", "layers", "encoder_layers", "decoder_layers", "d_model", "d_ff", "attention"),
    *("norm", "final_norm", "norm_eps", "positions", "sinusoids", "max_positions"),
    *("tie_embeddings", "scale_embeddings", "output_bias", "hidden_bias"),
    *("init", "init_range", "dropout", "activation_dropout"),
}
STANDARD: Config = {"type": "standard", "normalizer": "softmax"}
STANDARD |= dict.fromkeys(("window", "positions", "gate"), "none")
STANDARD |= dict.fromkeys(("qk_norm", "value_residual", "talking_heads", "differential"), False)
ATTENTION_KEYS = {"score", "heads", "projections", "d_k", "d_v", "bias", "dropout"}
ATTENTION_KEYS |= {"kv_heads", *STANDARD}


class RefusalError(Exception):
    """The run cannot be converted, for the reason given."""


def require(condition: bool, reason: str) -> None:
    if not condition:
        raise RefusalError(reason)


def require_known(section: Config, known: set[str], path: str) -> None:
    for key in section:
        require(key in known, f"{path}.{key} has no counterpart in CTranslate2")


def require_values(section: Config, values: Config, path: str) -> None:
    for key, value in values.items():
        given = section.get(key, value)
        require(given == value, f"{path}.{key} is {given}, and only {value} is converted")


def check_expressible(model: Config) -> None:
    require(
        model["type"] == "transformer",
        f"model.type is {model['type']}, and CTranslate2 runs only Transformers",
    )
    require_values(model, STANDARD_MODEL, "model")
    require_known(model, MODEL_KEYS, "model")
    for site in SITES:
        path, attention = f"model.attention.{site}", model["attention"][site]
        require("layers" not in attention, f"{path} differs by layer, and CTranslate2's cannot")
        require_values(attention, {**STANDARD, "kv_heads": attention.get("heads")}, path)
        require(
            attention["score"] in ("dot", "scaled_dot"),
            f"{path}.score is {attention['score']}, and CTranslate2 has only dot and scaled_dot",
        )
        require_known(attention, ATTENTION_KEYS, path)
        require(attention["projections"], f"{path} has no projections, and CTranslate2 needs them")
        require(
            attention["d_k"] == attention["d_v"],
            f"{path} has d_k {attention['d_k']} and d_v {attention['d_v']}, "
            "and CTranslate2 needs them equal",
        )
    decoder, source = (model["attention"][site]["heads"] for site in ("decoder", "source"))
    require(
        decoder == source,
        f"model.attention.decoder has {decoder} heads and model.attention.source has {source}, "
        "and CTranslate2 needs them equal",
    )


def sinusoids(width: int, layout: str) -> Array:
    """Vaswani et al. (2017), section 3.5."""
    rates = 10000.0 ** (-numpy.arange(0, width, 2) / width)
    angles = numpy.arange(SINUSOID_POSITIONS)[:, None] * rates
    waves = numpy.stack([numpy.sin(angles), numpy.cos(angles)], axis=1 if layout == "halves" else 2)
    return waves.reshape(SINUSOID_POSITIONS, -1)[:, :width].astype(numpy.float32)


class Converter:
    """Fills CTranslate2's description of a model, taking each weight out of `weights` once."""

    def __init__(self, model: Config, weights: dict[str, Array]) -> None:
        self.model = model
        self.weights = weights

    def take(self, name: str) -> Array:
        require(name in self.weights, f"model.safetensors has no {name}")
        return self.weights.pop(name)

    def linear(self, spec: Any, *names: str) -> None:
        """Several projections of one input become one."""
        spec.weight = numpy.concatenate([self.take(f"{name}.weight") for name in names])
        if f"{names[0]}.bias" in self.weights:
            spec.bias = numpy.concatenate([self.take(f"{name}.bias") for name in names])

    def norm(self, name: str) -> Any:
        spec = LayerNormSpec()
        spec.gamma, spec.beta = self.take(f"{name}.weight"), self.take(f"{name}.bias")
        return spec

    def attention(self, spec: Any, layer: str, site: str) -> None:
        kind = "source" if site == "source" else "self"
        query, key, value, output = (
            f"{layer}.{kind}_attention.{part}" for part in ("query", "key", "value", "output")
        )
        groups = [[query], [key, value]] if site == "source" else [[query, key, value]]
        for linear, names in zip(spec.linear, [*groups, [output]], strict=True):
            self.linear(linear, *names)
        spec.layer_norm = self.norm(f"{layer}.{kind}_norm")
        settings = self.model["attention"][site]
        spec.queries_scale = settings["d_k"] ** -0.5 if settings["score"] == "scaled_dot" else 1.0

    def positions(self, side: str) -> Array:
        width = self.model["d_model"]
        if self.model["positions"] == "learned":
            return self.take(f"{side}_positions.weight")
        if self.model["positions"] == "none":
            return numpy.zeros((SINUSOID_POSITIONS, width), numpy.float32)
        return sinusoids(width, self.model["sinusoids"])

    def stack(self, spec_type: Any, side: str) -> Any:
        layers = {name.split(".")[1] for name in self.weights if name.startswith(f"{side}.")}
        heads = self.model["attention"][side]["heads"]
        # The constructor makes room for a final norm only under pre-norm; the runtime takes both.
        spec = spec_type(len(layers), heads, no_final_norm=not self.model["final_norm"])
        spec.pre_norm = self.model["norm"] == "pre"
        for index, layer in enumerate(spec.layer):
            name = f"{side}.{index}"
            self.attention(layer.self_attention, name, side)
            if side == "decoder":
                self.attention(layer.attention, name, "source")
            self.linear(layer.ffn.linear_0, f"{name}.feed_forward.expand")
            self.linear(layer.ffn.linear_1, f"{name}.feed_forward.contract")
            layer.ffn.layer_norm = self.norm(f"{name}.feed_forward_norm")
        spec.scale_embeddings = self.model["scale_embeddings"]
        spec.position_encodings.encodings = self.positions(side)
        if self.model["final_norm"]:
            spec.layer_norm = self.norm(f"{side}_norm")
        return spec

    def transformer(self) -> Any:
        encoder = self.stack(specs.TransformerEncoderSpec, "encoder")
        decoder = self.stack(specs.TransformerDecoderSpec, "decoder")
        tying = self.model["tie_embeddings"]
        target = self.take("target_embedding.weight")
        source = target if tying in ("input", "all") else self.take("source_embedding.weight")
        encoder.embeddings[0].weight = source
        decoder.embeddings.weight = target
        decoder.projection.weight = (
            target if tying in ("output", "all") else self.take("output.weight")
        )
        if self.model["output_bias"]:
            decoder.projection.bias = self.take("output.bias")
        require(not self.weights, f"CTranslate2 has no place for {', '.join(self.weights)}")
        spec = specs.TransformerSpec(encoder, decoder)
        spec.config.layer_norm_epsilon = self.model["norm_eps"]
        return spec


def add_vocabularies(spec: Any, run: Path) -> None:
    joint = run / "vocab.model"
    for side, register in (
        ("source", spec.register_source_vocabulary),
        ("target", spec.register_target_vocabulary),
    ):
        file = joint if joint.exists() else run / f"vocab.{side}.model"
        pieces = sentencepiece.SentencePieceProcessor(model_file=str(file))
        register(pieces.id_to_piece(list(range(len(pieces)))))
        spec.register_file(str(file), f"{side}.model")
    # There is no start token: sources end with the end token, and the decoder starts from it.
    end = pieces.id_to_piece(pieces.eos_id())
    spec.config.bos_token = spec.config.eos_token = spec.config.decoder_start_token = end
    spec.config.unk_token = pieces.id_to_piece(pieces.unk_id())
    spec.config.add_source_eos = True


def convert(run: Path, out: Path) -> None:
    for name in ("config.yaml", "model.safetensors"):
        require((run / name).is_file(), f"it has no {name}, so it is not a finished run")
    require(not out.exists(), f"{out} exists already")
    model = yaml.safe_load((run / "config.yaml").read_bytes())["model"]
    check_expressible(model)
    spec = Converter(model, safetensors.numpy.load_file(run / "model.safetensors")).transformer()
    add_vocabularies(spec, run)
    spec.validate()
    spec.optimize()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as temporary:
        unfinished = Path(temporary, "model")
        unfinished.mkdir()
        spec.save(str(unfinished))
        unfinished.rename(out)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN_DIR")
    parser.add_argument("out", type=Path, metavar="NEW_DIR")
    options = parser.parse_args()
    try:
        convert(options.run, options.out)
    except (RefusalError, OSError, yaml.YAMLError, safetensors.SafetensorError) as error:
        print(f"error: cannot convert {options.run}: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
