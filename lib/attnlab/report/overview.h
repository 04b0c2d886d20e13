#pragma once

#include <attnlab/report/found.h>
#include <attnlab/report/table.h>

#include <map>
#include <string>

namespace attnlab::report {

/// The leading metric, with a row for each system and a column for each set. The best means are
/// bold, significant differences are marked, and each cell has its seeds' scores as its detail.
Table overview_table(const Results& results);

/// A row for each tuned system, with the values that won.
Table tuning_table(const Results& results);

/// A row for each system and side whose trend was tested on a set; there may be none.
Table trends_table(const Results& results, const std::string& set);

/// The names and contents of table.tex, tabular.tex and method.tex.
std::map<std::string, std::string> paper_files(const Results& results);

}  // namespace attnlab::report
