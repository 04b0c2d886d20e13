#include <attnlab/report/heat.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace attnlab::report {

void HeatScale::cover(double value) {
  if (!std::isfinite(value)) return;
  limit = std::max(limit, std::abs(value));
  has_negative = has_negative || value < 0;
}

std::string HeatScale::shade(double value) const {
  const auto channel = [&](double darkest) {
    return std::lround(std::lerp(255.0, darkest, std::min(1.0, std::abs(value) / limit)));
  };
  return value < 0 ? fmt::format("#{:02x}{:02x}{:02x}", channel(166), channel(54), channel(3))
                   : fmt::format("#{:02x}{:02x}{:02x}", channel(8), channel(69), channel(148));
}

Point HeatScale::draw(Svg& svg, Point at, std::string_view title) const {
  constexpr int steps = 50;
  constexpr Font small{.size = 11};
  const double lowest = has_negative ? -limit : 0;
  const std::string low = fmt::format("{:.3g}", lowest);
  const std::string high = fmt::format("{:.3g}", limit);
  const Box bar{at.x + text_width(title) + text_width(low, small) + 10, at.y, 2 * steps, 10};
  svg.text({at.x, bar.center().y}, title, {.color = soft_ink});
  for (int step = 0; step < steps; ++step) {
    svg.fill({bar.left + 2 * step, bar.top, 2, bar.height},
             shade(std::lerp(lowest, limit, (step + 0.5) / steps)));
  }
  svg.outline(bar, soft_ink);
  svg.text({bar.left - 5, bar.center().y}, low, {Anchor::end, small.size});
  svg.text({bar.right() + 5, bar.center().y}, high, small);
  return {bar.right() + text_width(high, small) + 12, bar.bottom()};
}

}  // namespace attnlab::report
