#include <attnlab/report/axes.h>
#include <fmt/format.h>

#include <cmath>

namespace attnlab::report {
namespace {

constexpr Font tick_font{.anchor = Anchor::middle, .size = 11, .color = soft_ink};

}  // namespace

double Axis::share(double value) const {
  if (logarithmic) return std::log(value / range.low) / std::log(range.high / range.low);
  return (value - range.low) / (range.high - range.low);
}

void Axis::add_tick(double value) {
  const double size = std::abs(value);
  ticks.emplace_back(value, size >= 1e6   ? fmt::format("{:g}M", value / 1e6)
                            : size >= 1e4 ? fmt::format("{:g}k", value / 1e3)
                                          : fmt::format("{:g}", value));
}

Axis linear_axis(Range range, double steps) {
  if (range.high - range.low <= 1e-9 * std::abs(range.high)) {
    const double room = range.low == 0 ? 1 : 0.1 * std::abs(range.low);
    range = {range.low == 0 ? 0 : range.low - room, range.low + room};
  }
  const double rough = (range.high - range.low) / steps;
  double step = std::pow(10, std::floor(std::log10(rough)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < rough ? factor : 1;
  const double margin = 0.04 * (range.high - range.low);
  Axis axis{{range.low == 0 ? 0 : range.low - margin, range.high + margin}};
  for (auto index = std::llround(std::ceil(axis.range.low / step));
       static_cast<double>(index) * step <= axis.range.high; ++index) {
    axis.add_tick(static_cast<double>(index) * step);
  }
  return axis;
}

Axis logarithmic_axis(Range range, double steps) {
  Axis axis{{range.low / 1.1, range.high * 1.1}, true};
  const double decades = std::log10(range.high / range.low);
  const auto stride = std::lround(std::ceil(decades / steps));
  for (auto power = std::lround(std::floor(std::log10(axis.range.low)));
       std::pow(10, power) <= axis.range.high; power += stride) {
    for (const int factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, power);
      const bool is_inside = value >= axis.range.low && value <= axis.range.high;
      if (is_inside && (factor == 1 || 3 * decades <= steps)) axis.add_tick(value);
    }
  }
  return axis;
}

void draw_x_axis(Svg& svg, const Box& box, const Axis& axis) {
  svg.line({box.left, box.bottom()}, {box.right(), box.bottom()}, {soft_ink});
  for (const auto& [value, label] : axis.ticks) {
    const double x = box.left + axis.share(value) * box.width;
    svg.line({x, box.bottom()}, {x, box.bottom() + 4}, {soft_ink});
    svg.text({x, box.bottom() + 14}, label, tick_font);
  }
}

void draw_axes(Svg& svg, const Panel& panel) {
  const Box& box = panel.box;
  for (const auto& [value, label] : panel.y.ticks) {
    const double y = panel.at(0, value).y;
    svg.line({box.left, y}, {box.right(), y}, {grid_ink});
    svg.text({box.left - 6, y}, label, {Anchor::end, tick_font.size, soft_ink});
  }
  draw_x_axis(svg, box, panel.x);
}

}  // namespace attnlab::report
