#include <attnlab/findings/comparisons.h>
#include <attnlab/report/axes.h>
#include <attnlab/report/plots.h>
#include <attnlab/report/table.h>
#include <attnlab/report/text.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <ranges>

namespace attnlab::report {
namespace {

/// Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white.
constexpr std::array palette{"#000000", "#0072b2", "#d55e00", "#009e73",
                             "#cc79a7", "#e69f00", "#56b4e9"};
constexpr const char* accent = palette[1];
constexpr const char* stretch_color = "#c9a94e";
constexpr double stretch_height = 4;

constexpr size_t widest_name = 40;
constexpr Font axis_font{.anchor = Anchor::middle};

Panel panel_for(const LinePlot& plot, const Box& box) {
  const bool from_zero = plot.along == LinePlot::Along::course;
  Range x = from_zero ? Range{0, 0} : Range();
  Range y;
  for (const Series& series : plot.series) {
    for (const Sample& sample : series.samples) {
      x.cover(sample.x);
      y.cover(sample.low);
      y.cover(sample.high);
    }
  }
  const bool logarithmic = plot.logarithmic && y.low > 0 && y.high > 5 * y.low;
  const bool is_spread = !from_zero && x.low > 0 && x.high >= 4 * x.low;
  // Values such as 0.0015 have longer labels than a course's.
  const double x_steps = box.width / (from_zero || is_spread ? 55 : 70);
  const double y_steps = std::max(box.height / 38, 5.0);
  Panel panel{box, is_spread ? logarithmic_axis(x, x_steps) : linear_axis(x, x_steps),
              logarithmic ? logarithmic_axis(y, 7.5) : linear_axis(y, y_steps)};
  if (plot.categories.empty()) return panel;
  panel.x = {{-0.5, static_cast<double>(plot.categories.size()) - 0.5}};
  for (const std::string& label : plot.categories) {
    panel.x.ticks.emplace_back(static_cast<double>(panel.x.ticks.size()), label);
  }
  return panel;
}

void draw_titles(Svg& svg, const LinePlot& plot, const Box& area, const Panel& panel) {
  const auto scale = [](const Axis& axis) { return axis.logarithmic ? ", log scale" : ""; };
  svg.text({area.center().x, area.bottom() + 36}, plot.x_title + scale(panel.x), axis_font);
  svg.text({14, area.center().y}, plot.y_title + scale(panel.y),
           {.anchor = Anchor::middle, .upwards = true});
}

std::vector<Point> points_of(const Panel& panel, const Series& series, double Sample::* value) {
  std::vector<Point> points;
  points.reserve(series.samples.size());
  for (const Sample& sample : series.samples) points.push_back(panel.at(sample.x, sample.*value));
  return points;
}

void draw_series(Svg& svg, const LinePlot& plot, const Panel& panel, const Series& series,
                 const char* color, size_t shape) {
  const std::vector<Point> means = points_of(panel, series, &Sample::mean);
  if (plot.joined) {
    std::vector<Point> band = points_of(panel, series, &Sample::low);
    std::ranges::reverse_copy(points_of(panel, series, &Sample::high), std::back_inserter(band));
    svg.polygon(band, color, 0.16);
    svg.polyline(means, {color, 1.8});
  }
  const size_t stride = plot.along == LinePlot::Along::course ? means.size() / 10 + 1 : 1;
  for (size_t index = (means.size() - 1) % stride; index < means.size(); index += stride) {
    svg.marker(means[index], shape, color);
    if (series.samples[index].ringed) svg.ring(means[index], color);
  }
}

void draw_ground(Svg& svg, const LinePlot& plot, const Panel& panel) {
  if (plot.stretch) {
    const double left = panel.at(plot.stretch->from, 1).x;
    const double right = panel.at(plot.stretch->to, 1).x;
    const Box& box = panel.box;
    svg.fill({left, box.bottom() - stretch_height, right - left, stretch_height}, stretch_color);
    for (const double end : {left, right}) {
      if (end < box.left + 1 || end > box.right() - 1) continue;
      svg.line({end, box.top}, {end, box.bottom()}, {stretch_color, 1.2, "4 3"});
    }
  }
  draw_axes(svg, panel);
}

void draw_stretch_key(Svg& svg, const Stretch& stretch, Point at) {
  if (stretch.from == stretch.to) {
    svg.text(at, stretch.label);
    return;
  }
  svg.fill({at.x, at.y - stretch_height / 2, 22, stretch_height}, stretch_color);
  svg.text({at.x + 27, at.y}, stretch.label);
}

std::string draw_together(const LinePlot& plot) {
  const Panel panel = panel_for(plot, {58, 12, 466, 270});
  const bool keeps_styles =
      std::ranges::max(plot.series, {}, &Series::style).style < palette.size();
  Svg svg;
  draw_ground(svg, plot, panel);
  draw_titles(svg, plot, panel.box, panel);
  constexpr double margin = 8;
  Point key{margin, panel.box.bottom() + 62};
  for (size_t index = 0; index < plot.series.size(); ++index) {
    const Series& series = plot.series[index];
    const size_t style = keeps_styles ? series.style : index;
    const std::string name = shorten(series.name, widest_name);
    const double width = 27 + text_width(name);
    if (key.x + width > panel.box.right() + 12) key = {margin, key.y + 19};
    svg.begin_series(series.name);
    draw_series(svg, plot, panel, series, palette.at(style), style);
    if (plot.joined) svg.line(key, {key.x + 22, key.y}, {palette.at(style), 1.8});
    svg.marker({key.x + 11, key.y}, style, palette.at(style));
    svg.text({key.x + 27, key.y}, name);
    svg.end_series();
    key.x += width + 6;
  }
  if (plot.stretch) {
    key = {margin, key.y + 19};
    draw_stretch_key(svg, *plot.stretch, key);
  }
  return svg.finish({540, key.y + 16}, plot.y_title + " by " + plot.x_title);
}

std::string draw_apart(const LinePlot& plot) {
  constexpr size_t columns = 4;
  constexpr Point pitch{264, 172};
  constexpr Box first{58, 50, 222, 120};
  constexpr Stroke baseline_stroke{ink, 1.2, "4 3"};
  Panel panel = panel_for(plot, first);
  std::map<std::string, const Series*> by_name;
  for (const Series& series : plot.series) by_name.emplace(series.name, &series);
  Svg svg;
  for (size_t index = 0; index < plot.series.size(); ++index) {
    const Series& series = plot.series[index];
    const size_t row = index / columns;
    panel.box.left = first.left + static_cast<double>(index % columns) * pitch.x;
    panel.box.top = first.top + static_cast<double>(row) * pitch.y;
    draw_ground(svg, plot, panel);
    svg.text({panel.box.left, panel.box.top - 11}, fit(series.name, first.width + 14, bold), bold);
    draw_series(svg, plot, panel, series, accent, 0);
    if (!by_name.contains(series.baseline) || !plot.joined) continue;
    svg.polyline(points_of(panel, *by_name.at(series.baseline), &Sample::mean), baseline_stroke);
  }
  const Box area{first.left, first.top, (columns - 1) * pitch.x + first.width,
                 panel.box.bottom() - first.top};
  draw_titles(svg, plot, area, panel);
  if (plot.joined) {
    svg.line({area.left, 14}, {area.left + 22, 14}, {accent, 1.8});
    svg.text({area.left + 27, 14}, "the system");
    svg.line({area.left + 110, 14}, {area.left + 132, 14}, baseline_stroke);
    svg.text({area.left + 137, 14}, "its baseline");
  }
  if (plot.stretch) draw_stretch_key(svg, *plot.stretch, {area.left + 226, 14});
  return svg.finish({area.right() + 14, area.bottom() + 50}, plot.y_title + " by " + plot.x_title);
}

void draw_interval(Svg& svg, const Box& box, const Axis& axis, const IntervalRow& row, double y) {
  const metrics::TestedDifference& found = row.difference;
  const auto at = [&](double value) { return Point{box.left + axis.share(value) * box.width, y}; };
  svg.line({box.left, y}, {box.right(), y}, {grid_ink});
  svg.text({box.left - 10, y}, shorten(row.system, widest_name), {.anchor = Anchor::end});
  svg.line(at(found.low), at(found.high), {accent, 2});
  svg.marker(at(found.delta), 0, accent, found.is_significant());
  svg.text({box.right() + 54, y}, fmt::format("{:+.{}f}", found.delta, row.decimals),
           {.anchor = Anchor::end});
  svg.text({box.right() + 116, y}, p_cell(found.p_adjusted), {.anchor = Anchor::end});
  if (found.is_significant()) return;
  svg.text({box.right() + 190, y}, findings::describe_gap(found.detectable, row.decimals),
           {.anchor = Anchor::end});
  svg.text({box.right() + 202, y}, found.needs_seeds ? "seeds" : row.unit + "s");
}

/// Moves heights, which are in order, as little as keeps them `pitch` apart within a box.
void spread_out(std::vector<double>& heights, double pitch, const Box& box) {
  double limit = box.top;
  for (double& y : heights) limit = (y = std::max(y, limit)) + pitch;
  limit = box.bottom();
  for (double& y : heights | std::views::reverse) limit = (y = std::min(y, limit)) - pitch;
}

}  // namespace

std::string draw_lines(const LinePlot& plot) {
  return plot.series.size() <= palette.size() ? draw_together(plot) : draw_apart(plot);
}

std::string draw_points(const LinePlot& plot) {
  constexpr double pitch = 15;
  std::vector<Series> series = plot.series;
  std::ranges::stable_sort(series, {}, [](const Series& one) { return -one.samples[0].mean; });
  const double height = std::max(240.0, pitch * static_cast<double>(series.size()));
  Panel panel = panel_for(plot, {58, 12, 330, height});
  // Costs that are all but equal must not look far apart.
  if (const Range x = panel.x.range; !panel.x.logarithmic && x.high < 1.3 * x.low) {
    const double middle = (x.low + x.high) / 2;
    panel.x = linear_axis({0.85 * middle, 1.15 * middle}, 5);
  }
  std::vector<double> heights;
  heights.reserve(series.size());
  for (const Series& one : series) heights.push_back(panel.at(1, one.samples[0].mean).y);
  spread_out(heights, pitch, panel.box);

  Svg svg;
  draw_axes(svg, panel);
  draw_titles(svg, plot, panel.box, panel);
  const double names = panel.box.right() + 28;
  double right = names;
  for (size_t index = 0; index < series.size(); ++index) {
    const Sample& sample = series[index].samples.front();
    const size_t style = series[index].style % palette.size();
    // Past the palette's end, each colour goes with other shapes.
    const size_t shape = (style + series[index].style / palette.size()) % palette.size();
    const Point point = panel.at(sample.x, sample.mean);
    const Point key{names, heights[index]};
    const std::string name = shorten(series[index].name, widest_name);
    svg.begin_series(series[index].name);
    svg.polyline(std::array{point, Point{panel.box.right(), point.y}, key},
                 {palette.at(style), 0.6, "1 3"});
    svg.line(panel.at(sample.x, sample.low), panel.at(sample.x, sample.high), {palette.at(style)});
    for (const Point& at : {point, key}) svg.marker(at, shape, palette.at(style));
    svg.text({key.x + 9, key.y}, name);
    svg.end_series();
    right = std::max(right, key.x + 9 + text_width(name));
  }
  return svg.finish({right + 8, panel.box.bottom() + 50}, plot.y_title + " by " + plot.x_title);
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
  const bool has_null = !std::ranges::all_of(rows, &metrics::TestedDifference::is_significant,
                                             &IntervalRow::difference);
  if (has_null) {
    svg.text({box.right() + 190, 16}, "Detectable", {Anchor::end, 12, soft_ink});
    svg.text({box.right() + 202, 16}, "Needs", {Anchor::start, 12, soft_ink});
  }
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
  return svg.finish({box.right() + (has_null ? 274 : 124), box.bottom() + 50}, x_title);
}

}  // namespace attnlab::report
