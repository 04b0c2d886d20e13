#pragma once

#include <attnlab/corpus/encoded_corpus.h>
#include <attnlab/setup/run_config.h>

// Unless a config or its corpus sets the cap on an output's length, a run takes it from its
// training pairs when it starts, and keeps it.
namespace attnlab {

/// `decode.max_length_ratio` and `max_length_extra`.
struct OutputCap {
  double ratio = 1;
  int64_t extra = 50;

  bool operator==(const OutputCap&) const = default;
};

/// The declared default, if that holds 999 in 1,000 of the targets. Otherwise the targets' mean
/// ratio to their sources, with a quarter more extra tokens than those need.
OutputCap cap_for(const corpus::EncodedCorpus& pairs);

/// `config`, with `cap` wherever it leaves both keys at the declared default.
RunConfig with_cap(const RunConfig& config, const OutputCap& cap);

}  // namespace attnlab
