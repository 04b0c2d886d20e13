#pragma once

#include <attnlab/metrics/catalogue.h>

#include <string>

// What findings need to know of a metric, by the name that it has in files.
namespace attnlab::findings {

inline std::string metric_title(const std::string& metric) {
  return metrics::make_metric(metric)->name();
}

inline int decimals_of(const std::string& metric) {
  return metrics::make_metric(metric)->decimals();
}

inline bool lower_is_better(const std::string& metric) {
  return metrics::make_metric(metric)->lower_is_better();
}

/// For an axis or a caption: `title`, which names the metric, and any warning of its direction.
inline std::string with_direction(const std::string& title, const std::string& metric) {
  return lower_is_better(metric) ? title + " (lower is better)" : title;
}

}  // namespace attnlab::findings
