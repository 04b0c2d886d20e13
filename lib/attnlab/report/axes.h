#pragma once

#include <attnlab/report/svg.h>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

namespace attnlab::report {

struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void cover(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

struct Axis {
  Range range;
  bool logarithmic = false;
  std::vector<std::pair<double, std::string>> ticks = {};

  /// From 0 at the low end to 1 at the high one.
  double share(double value) const;
  void add_tick(double value);
};

/// Ticks at multiples of 1, 2 or 5 times a power of ten, at most about `steps` of them.
Axis linear_axis(Range range, double steps);

/// Ticks at 1, 2 and 5 times each power of ten, or fewer if those would be more than `steps`.
Axis logarithmic_axis(Range range, double steps);

struct Panel {
  Box box;
  Axis x;
  Axis y;

  Point at(double x_value, double y_value) const {
    return {box.left + x.share(x_value) * box.width, box.bottom() - y.share(y_value) * box.height};
  }
};

void draw_x_axis(Svg& svg, const Box& box, const Axis& axis);

/// The x axis, and a line with a label for each tick of y.
void draw_axes(Svg& svg, const Panel& panel);

}  // namespace attnlab::report
