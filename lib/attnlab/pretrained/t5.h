#pragma once

#include <attnlab/pretrained/model_files.h>
#include <attnlab/weights/safetensors.h>

#include <string>

namespace attnlab {

/// Another toolkit's model in attnlab's terms.
struct Pretrained {
  std::string settings;    ///< The keys of a `model` section, as lines of YAML with their indent.
  std::string vocabulary;  ///< A SentencePiece model for both sides.
  NamedTensors weights;
};

/// Reads a T5 (Raffel et al., 2020) as `transformers` saves it.
/// Throws InputError for any setting or weight that it cannot carry over.
Pretrained read_t5(const ModelFiles& files);

}  // namespace attnlab
