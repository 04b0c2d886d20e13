#include <attnlab/report/plots.h>
#include <attnlab/report/svg.h>
#include <attnlab/report/table.h>
#include <attnlab/report/text.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>

namespace attnlab::report {
namespace {

/// Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white.
constexpr std::array palette{"#000000", "#0072b2", "#d55e00", "#009e73",
                             "#cc79a7", "#e69f00", "#56b4e9"};
constexpr const char* accent = palette[1];

constexpr size_t widest_name = 40;
constexpr Font tick_font{.anchor = Anchor::middle, .size = 11, .color = soft_ink};
constexpr Font axis_font{.anchor = Anchor::middle};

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
  double share(double value) const {
    if (logarithmic) return std::log(value / range.low) / std::log(range.high / range.low);
    return (value - range.low) / (range.high - range.low);
  }

  void add_tick(double value) {
    ticks.emplace_back(value, std::abs(value) >= 1e4 ? fmt::format("{:g}k", value / 1e3)
                                                     : fmt::format("{:g}", value));
  }
};

/// Ticks at multiples of 1, 2 or 5 times a power of ten, at most about `steps` of them.
Axis linear_axis(Range range, double steps) {
  if (range.high - range.low < 1e-9) range.high = range.low + 1;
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

Axis logarithmic_axis(Range range) {
  Axis axis{{range.low / 1.1, range.high * 1.1}, true};
  const bool is_wide = range.high > 300 * range.low;
  for (auto power = std::lround(std::floor(std::log10(axis.range.low)));
       std::pow(10, power) <= axis.range.high; ++power) {
    for (const int factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, power);
      const bool is_inside = value >= axis.range.low && value <= axis.range.high;
      if (is_inside && (factor == 1 || !is_wide)) axis.add_tick(value);
    }
  }
  return axis;
}

struct Panel {
  Box box;
  Axis x;
  Axis y;

  Point at(double x_value, double y_value) const {
    return {box.left + x.share(x_value) * box.width, box.bottom() - y.share(y_value) * box.height};
  }
};

Panel panel_for(const LinePlot& plot, const Box& box) {
  Range x{0, 0};
  Range y;
  for (const Series& series : plot.series) {
    for (const Sample& sample : series.samples) {
      x.cover(sample.x);
      y.cover(sample.low);
      y.cover(sample.high);
    }
  }
  const bool logarithmic = plot.logarithmic && y.low > 0 && y.high > 5 * y.low;
  Panel panel{box, linear_axis(x, box.width / 55),
              logarithmic ? logarithmic_axis(y) : linear_axis(y, std::max(box.height / 38, 5.0))};
  if (plot.categories.empty()) return panel;
  panel.x = {{-0.5, static_cast<double>(plot.categories.size()) - 0.5}};
  for (const std::string& label : plot.categories) {
    panel.x.ticks.emplace_back(static_cast<double>(panel.x.ticks.size()), label);
  }
  return panel;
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

void draw_titles(Svg& svg, const LinePlot& plot, const Box& area, bool logarithmic) {
  svg.text({area.center().x, area.bottom() + 36}, plot.x_title, axis_font);
  svg.text({14, area.center().y}, plot.y_title + (logarithmic ? ", log scale" : ""),
           {.anchor = Anchor::middle, .upwards = true});
}

std::vector<Point> points_of(const Panel& panel, const Series& series, double Sample::* value) {
  std::vector<Point> points;
  points.reserve(series.samples.size());
  for (const Sample& sample : series.samples) points.push_back(panel.at(sample.x, sample.*value));
  return points;
}

void draw_series(Svg& svg, const Panel& panel, const Series& series, const char* color,
                 size_t shape) {
  std::vector<Point> band = points_of(panel, series, &Sample::low);
  std::ranges::reverse_copy(points_of(panel, series, &Sample::high), std::back_inserter(band));
  svg.polygon(band, color, 0.16);
  const std::vector<Point> means = points_of(panel, series, &Sample::mean);
  svg.polyline(means, {color, 1.8});
  const size_t stride = means.size() / 10 + 1;
  for (size_t index = (means.size() - 1) % stride; index < means.size(); index += stride) {
    svg.marker(means[index], shape, color);
  }
}

std::string draw_together(const LinePlot& plot) {
  const Panel panel = panel_for(plot, {58, 12, 466, 270});
  const bool keeps_styles =
      std::ranges::max(plot.series, {}, &Series::style).style < palette.size();
  Svg svg;
  draw_axes(svg, panel);
  draw_titles(svg, plot, panel.box, panel.y.logarithmic);
  constexpr double margin = 8;
  Point key{margin, panel.box.bottom() + 62};
  for (size_t index = 0; index < plot.series.size(); ++index) {
    const Series& series = plot.series[index];
    const size_t style = keeps_styles ? series.style : index;
    const std::string name = shorten(series.name, widest_name);
    const double width = 27 + text_width(name);
    if (key.x + width > panel.box.right() + 12) key = {margin, key.y + 19};
    svg.begin_series(series.name);
    draw_series(svg, panel, series, palette.at(style), style);
    svg.line(key, {key.x + 22, key.y}, {palette.at(style), 1.8});
    svg.marker({key.x + 11, key.y}, style, palette.at(style));
    svg.text({key.x + 27, key.y}, name);
    svg.end_series();
    key.x += width + 6;
  }
  return svg.finish({540, key.y + 16}, plot.y_title + " by " + plot.x_title);
}

std::string draw_apart(const LinePlot& plot) {
  constexpr size_t columns = 4;
  constexpr Point pitch{264, 172};
  constexpr Box first{58, 50, 222, 120};
  constexpr Stroke baseline_stroke{ink, 1.2, "4 3"};
  Panel panel = panel_for(plot, first);
  Svg svg;
  for (size_t index = 0; index < plot.series.size(); ++index) {
    const Series& series = plot.series[index];
    const size_t row = index / columns;
    panel.box.left = first.left + static_cast<double>(index % columns) * pitch.x;
    panel.box.top = first.top + static_cast<double>(row) * pitch.y;
    draw_axes(svg, panel);
    svg.text({panel.box.left, panel.box.top - 11}, fit(series.name, first.width + 14, bold), bold);
    draw_series(svg, panel, series, accent, 0);
    const auto baseline = std::ranges::find(plot.series, series.baseline, &Series::name);
    if (baseline == plot.series.end()) continue;
    svg.polyline(points_of(panel, *baseline, &Sample::mean), baseline_stroke);
  }
  const Box area{first.left, first.top, (columns - 1) * pitch.x + first.width,
                 panel.box.bottom() - first.top};
  draw_titles(svg, plot, area, panel.y.logarithmic);
  svg.line({area.left, 14}, {area.left + 22, 14}, {accent, 1.8});
  svg.text({area.left + 27, 14}, "the system");
  svg.line({area.left + 110, 14}, {area.left + 132, 14}, baseline_stroke);
  svg.text({area.left + 137, 14}, "its baseline");
  return svg.finish({area.right() + 14, area.bottom() + 50}, plot.y_title + " by " + plot.x_title);
}

void draw_interval(Svg& svg, const Box& box, const Axis& axis, const IntervalRow& row, double y) {
  const metrics::Difference& found = row.difference;
  const auto at = [&](double value) { return Point{box.left + axis.share(value) * box.width, y}; };
  svg.line({box.left, y}, {box.right(), y}, {grid_ink});
  svg.text({box.left - 10, y}, shorten(row.system, widest_name), {.anchor = Anchor::end});
  svg.line(at(found.low), at(found.high), {accent, 2});
  svg.marker(at(found.delta), 0, accent, found.p_adjusted < 0.05);
  svg.text({box.right() + 54, y}, fmt::format("{:+.2f}", found.delta), {.anchor = Anchor::end});
  svg.text({box.right() + 116, y}, p_cell(found.p_adjusted), {.anchor = Anchor::end});
}

}  // namespace

std::string draw_lines(const LinePlot& plot) {
  return plot.series.size() <= palette.size() ? draw_together(plot) : draw_apart(plot);
}

std::string draw_intervals(std::vector<IntervalRow> rows, const std::string& x_title) {
  constexpr double pitch = 22;
  std::ranges::stable_sort(rows, {}, &IntervalRow::baseline);
  Range range{0, 0};
  double names = 60;
  for (const IntervalRow& row : rows) {
    range.cover(row.difference.low);
    range.cover(row.difference.high);
    names = std::max(names, text_width(shorten(row.system, widest_name)));
  }
  range.low -= 0.02 * (range.high - range.low);  // Keeps the line at zero off the edge.
  Box box{names + 18, 28, std::max(398 - names, 260.0), 0};
  const Axis axis = linear_axis(range, 6);
  const double zero = box.left + axis.share(0) * box.width;

  Svg svg;
  svg.text({box.right() + 54, 16}, "Δ", {Anchor::end, 12, soft_ink});
  svg.text({box.right() + 116, 16}, "p (Holm)", {Anchor::end, 12, soft_ink});
  double y = 16;
  for (size_t index = 0; index < rows.size(); ++index) {
    if (index == 0 || rows[index].baseline != rows[index - 1].baseline) {
      y += index == 0 ? 0 : 1.3 * pitch;
      svg.text({8, y}, "Against " + shorten(rows[index].baseline, widest_name), bold);
    }
    y += pitch;
    svg.line({zero, y - pitch / 2}, {zero, y + pitch / 2}, {soft_ink});
    draw_interval(svg, box, axis, rows[index], y);
  }
  box.height = y + pitch / 2 - box.top;
  draw_x_axis(svg, box, axis);
  svg.text({box.center().x, box.bottom() + 36}, x_title, axis_font);
  return svg.finish({box.right() + 124, box.bottom() + 50}, x_title);
}

}  // namespace attnlab::report
