#pragma once

#include <attnlab/run/folder.h>

#include <cstdint>
#include <string>

namespace attnlab {

/// Makes a finished run of a pretrained T5, in a folder that is new or empty, and returns its count
/// of parameters. `model` is a folder or a name on the hub. `prefix` goes before every source.
int64_t import_model(const std::string& model, const std::string& prefix, const RunFolder& folder);

}  // namespace attnlab
