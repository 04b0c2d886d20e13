#include <attnlab/report/heat.h>
#include <attnlab/report/learned.h>
#include <attnlab/report/text.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

namespace attnlab::report {
namespace {

constexpr double row_height = 18;
constexpr double number_width = 52;
constexpr double widest_table = 640;
constexpr size_t most_columns = 160;
constexpr Font small{.size = 11};

struct GridRow {
  std::string label;
  std::span<const float> values;
};

/// The sites and layers at which one parameter has one form.
struct Grid {
  const LearnedValues* form = nullptr;
  std::vector<GridRow> rows = {};

  bool is_table() const { return form->entries > 1; }
};

std::vector<Grid> grids_of(const std::vector<LearnedValues>& all) {
  std::vector<Grid> grids;
  for (const LearnedValues& one : all) {
    auto grid = std::ranges::find_if(grids, [&](const Grid& other) {
      return other.form->name == one.name && other.form->first == one.first &&
             other.form->per_head == one.per_head && other.form->entries == one.entries;
    });
    if (grid == grids.end()) grid = grids.insert(grid, {&one});
    const std::string place = fmt::format("{}, layer {}", one.site, one.layer);
    if (!grid->is_table() || !one.per_head) {
      grid->rows.push_back({place, one.values});
      continue;
    }
    for (size_t head = 0; head * one.entries < one.values.size(); ++head) {
      grid->rows.push_back({fmt::format("{}, head {}", place, head + 1),
                            std::span(one.values).subspan(head * one.entries, one.entries)});
    }
  }
  return grids;
}

/// The columns of a grid. In a very long table, each is the mean of `stride` entries.
struct Columns {
  size_t stride = 1;
  size_t count = 0;
  double width = number_width;

  explicit Columns(const Grid& grid) {
    size_t longest = 0;
    for (const GridRow& row : grid.rows) longest = std::max(longest, row.values.size());
    if (grid.is_table()) stride = (longest + most_columns - 1) / most_columns;
    count = (longest + stride - 1) / stride;
    if (grid.is_table()) width = std::min(width, widest_table / static_cast<double>(count));
  }

  double left(size_t column) const { return width * static_cast<double>(column); }
};

void draw_headings(Svg& svg, const Grid& grid, const Columns& columns, const Box& box) {
  const auto step = static_cast<size_t>(std::ceil(40 / columns.width));
  for (size_t column = 0; column < columns.count; column += step) {
    const std::string title = grid.is_table()       ? std::to_string(column * columns.stride)
                              : grid.form->per_head ? fmt::format("head {}", column + 1)
                                                    : "all";
    svg.text({box.left + columns.left(column) + columns.width / 2, box.top - 9}, title,
             {Anchor::middle, small.size, soft_ink});
  }
}

void draw_row(Svg& svg, const GridRow& row, const Columns& columns, Point at, double first,
              const HeatScale& scale) {
  svg.text({at.x - 6, at.y + row_height / 2}, row.label, {Anchor::end, small.size});
  for (size_t column = 0; column * columns.stride < row.values.size(); ++column) {
    const std::span<const float> rest = row.values.subspan(column * columns.stride);
    const std::span<const float> part = rest.first(std::min(columns.stride, rest.size()));
    const double value =
        std::accumulate(part.begin(), part.end(), 0.0) / static_cast<double>(part.size());
    const Box box{at.x + columns.left(column), at.y, columns.width, row_height};
    svg.fill(box, scale.shade(value - first));
    if (columns.width < number_width) continue;
    const bool is_dark = std::abs(value - first) > 0.55 * scale.limit;
    svg.text(box.center(), fmt::format("{:.{}f}", value, std::abs(value) < 10 ? 3 : 1),
             {Anchor::middle, small.size, is_dark ? "#fff" : ink});
  }
}

/// Returns the corner opposite `at`.
Point draw_grid(Svg& svg, const Grid& grid, Point at) {
  const double first = grid.form->first;
  HeatScale scale{.limit = std::numeric_limits<float>::epsilon(), .has_negative = true};
  double labels = 0;
  for (const GridRow& row : grid.rows) {
    for (const float value : row.values) scale.cover(value - first);
    labels = std::max(labels, text_width(row.label, small));
  }
  const Columns columns(grid);
  const Box box{at.x + labels + 6, at.y + 36, columns.left(columns.count),
                row_height * static_cast<double>(grid.rows.size())};
  const std::string title = fmt::format("{}{} (first value {:.3g})", shorten(grid.form->name, 40),
                                        grid.is_table() ? " by index" : "", first);
  svg.text({at.x, at.y + 8}, title, bold);
  draw_headings(svg, grid, columns, box);
  Point next{box.left, box.top};
  for (const GridRow& row : grid.rows) {
    draw_row(svg, row, columns, next, first, scale);
    next.y += row_height;
  }
  svg.outline(box, soft_ink);
  const Point legend = scale.draw(svg, {at.x, box.bottom() + 10}, "Change");
  return {std::max({box.right() + 12, legend.x, at.x + text_width(title, bold)}), legend.y};
}

}  // namespace

Figure learned_figure(const std::string& system, const std::vector<LearnedValues>& all) {
  Table numbers;
  numbers.columns = {{"system", false}, {"parameter", false},
                     {"site", false},   {"layer"},
                     {"head"},          {"index"},
                     {"first"},         {"value"}};
  for (const LearnedValues& one : all) {
    for (size_t index = 0; index < one.values.size(); ++index) {
      numbers.rows.push_back({system, one.name, one.site, std::to_string(one.layer),
                              one.per_head ? std::to_string(index / one.entries + 1) : "",
                              one.entries > 1 ? std::to_string(index % one.entries) : "",
                              number_cell(one.first), fmt::format("{}", one.values[index])});
    }
  }
  constexpr double margin = 8;
  Svg svg;
  Point size;
  for (const Grid& grid : grids_of(all)) {
    const Point corner = draw_grid(svg, grid, {margin, size.y + margin});
    size = {std::max(size.x, corner.x), corner.y + margin};
  }
  const std::string caption = fmt::format("What the formula of {} learned.", system);
  return {file_name("learned-" + system), "", caption, svg.finish(size, caption),
          std::move(numbers)};
}

}  // namespace attnlab::report
