#pragma once

#include <attnlab/setup/run_config.h>
#include <attnlab/study/study_file.h>

#include <vector>

namespace attnlab {

/// The value of `train.init_from` as it was written, or null.
config::Node* written_start(config::Layers& layers);

/// The configs of the systems that `system` descends from by `train.init_from`, its parent first.
std::vector<RunConfig> ancestors_of(const StudyFile& study, const StudySystem& system,
                                    size_t dataset);

}  // namespace attnlab
