#pragma once

#include <attnlab/run/folder.h>

#include <cstdint>
#include <string>

namespace attnlab {

struct ImportOptions {
  std::string model;     ///< A folder, or a name on the hub.
  std::string revision;  ///< On the hub: a branch, a tag or a commit. Empty for "main".
  std::string prefix;    ///< It goes before every source.
};

/// Makes a finished run of a pretrained T5, in a folder that is new or empty, and returns its count
/// of parameters.
int64_t import_model(const ImportOptions& options, const RunFolder& folder);

}  // namespace attnlab
