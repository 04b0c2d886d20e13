#pragma once

#include <attnlab/findings/state.h>

#include <filesystem>

namespace attnlab {

/// Call before `now` replaces a study's saved results. If those have a run's scores that `now`
/// lacks, their tables, page and figures are copied to the first free earlier/old-N/.
void keep_earlier_report(const findings::StudyState& now, const std::filesystem::path& study);

}  // namespace attnlab
