"""A resolved config means the same to PyYAML as to attnlab."""

import json
import os
import subprocess

import yaml

CONFIG = """
data:
  train: {source: no, target: "010"}
  dev: {tsv: é.tsv, source_column: no, target_column: "1e5"}
  test: {on: {source: "a \\u2028 \\x7f\\x85\\t", target: b}}
train: {steps: 1e5, batch_tokens: 100_000, seed: 010, optimizer: {eps: 1e-9}}
"""


def test_pyyaml_reads_the_resolved_config_as_attnlab_does(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(CONFIG)
    command = [os.environ["ATTNLAB"], "describe", config]
    settings = yaml.safe_load(subprocess.check_output(command))
    assert settings == json.loads(subprocess.check_output([*command, "--json"]))["settings"]
    train, dev = settings["train"], settings["data"]["dev"]
    assert (train["steps"], train["batch_tokens"], train["seed"]) == (100_000, 100_000, 10)
    assert train["optimizer"]["eps"] == 1e-9
    assert (dev["source_column"], dev["target_column"]) == ("no", "1e5")
    assert list(settings["data"]["test"]) == ["on"]
