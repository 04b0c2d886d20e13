#pragma once

#include <attnlab/metrics/catalogue.h>

#include <string>

// What a report needs to know of a metric, by the name that it has in files.
namespace attnlab::report {

inline std::string metric_title(const std::string& metric) {
  return metrics::make_metric(metric)->name();
}

inline bool lower_is_better(const std::string& metric) {
  return metrics::make_metric(metric)->lower_is_better();
}

}  // namespace attnlab::report
