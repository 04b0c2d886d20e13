#pragma once

#include <attnlab/report/svg.h>

#include <string>
#include <string_view>

namespace attnlab::report {

/// White at 0, dark blue at `limit` and dark orange at minus that. web/maps.js shades alike.
struct HeatScale {
  double limit = 1;
  bool has_negative = false;

  /// Widens it to hold a value, unless that is not finite.
  void cover(double value);

  std::string shade(double value) const;

  /// Draws its legend to the right of `at`, and returns the corner opposite.
  Point draw(Svg& svg, Point at, std::string_view title) const;
};

}  // namespace attnlab::report
