#pragma once

#include <attnlab/report/found.h>
#include <attnlab/report/table.h>

namespace attnlab::report {

/// A row for each setting in which a system differs from its baseline. It leaves out the defaults
/// that only one of the two has, such as those that come with another score.
Table changes_table(const Results& results);

/// A row for each setting that is not the same everywhere, and a column for each system.
Table settings_table(const Results& results);

/// The settings that are not the same in all finished runs, but for the seed.
std::set<std::string> varying_keys(const Results& results);

}  // namespace attnlab::report
