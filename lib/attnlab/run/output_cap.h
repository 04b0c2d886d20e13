#pragma once

#include <attnlab/corpus/encoded_corpus.h>
#include <attnlab/run/record.h>
#include <attnlab/setup/run_config.h>

#include <string>

// Unless a config or its corpus sets the cap on an output's length, a run takes it from its
// training pairs when it starts, and keeps it.
namespace attnlab {

/// The declared default, if that holds 999 in 1,000 of the targets. Otherwise the targets' mean
/// ratio to their sources, with a quarter more extra tokens than those need.
OutputCap cap_for(const corpus::EncodedCorpus& pairs);

/// `config`, with `cap` wherever it leaves the cap open.
RunConfig with_cap(RunConfig config, const OutputCap& cap);

/// The resolved config as YAML, less a cap that it leaves open.
std::string yaml_with_open_cap(const RunConfig& config);

}  // namespace attnlab
