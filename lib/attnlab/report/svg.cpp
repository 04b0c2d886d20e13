#include <attnlab/report/svg.h>
#include <attnlab/report/text.h>
#include <fmt/format.h>

#include <array>

namespace attnlab::report {
namespace {

std::string point_list(std::span<const Point> points) {
  std::string text;
  for (const Point& point : points) text += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  return text;
}

std::string rectangle(const Box& box, std::string_view paint) {
  return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:g}" height="{:g}" {}/>)", box.left,
                     box.top, box.width, box.height, paint);
}

double letter_width(const Font& font) { return (font.bold ? 0.68 : 0.6) * font.size; }

}  // namespace

double text_width(std::string_view text, const Font& font) {
  return letter_width(font) * static_cast<double>(display_width(text));
}

std::string fit(std::string_view text, double width, const Font& font) {
  return shorten(text, static_cast<size_t>(width / letter_width(font)));
}

void Svg::text(Point at, std::string_view words, const Font& font) {
  constexpr std::array anchors{"start", "middle", "end"};
  body_ += fmt::format(
      R"svg(<text transform="translate({:.1f},{:.1f}){}" y="{:.1f}" font-size="{:g}" fill="{}" )svg"
      R"(text-anchor="{}"{}>{}</text>)"
      "\n",
      at.x, at.y, font.upwards ? " rotate(-90)" : "", 0.35 * font.size, font.size, font.color,
      anchors.at(static_cast<size_t>(font.anchor)), font.bold ? R"( font-weight="bold")" : "",
      escape_xml(words));
}

void Svg::line(Point from, Point to, const Stroke& stroke) {
  polyline(std::array{from, to}, stroke);
}

void Svg::polyline(std::span<const Point> points, const Stroke& stroke) {
  body_ += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{:g}" )"
                       R"(stroke-dasharray="{}" stroke-linejoin="round"/>)"
                       "\n",
                       point_list(points), stroke.color, stroke.width, stroke.dashes);
}

void Svg::polygon(std::span<const Point> points, const char* color, double opacity) {
  body_ += fmt::format(R"(<polygon points="{}" fill="{}" fill-opacity="{:g}"/>)",
                       point_list(points), color, opacity);
}

void Svg::fill(const Box& box, std::string_view color) {
  body_ += rectangle(box, fmt::format(R"(fill="{}" shape-rendering="crispEdges")", color));
}

void Svg::outline(const Box& box, const char* color) {
  body_ += rectangle(box, fmt::format(R"(fill="none" stroke="{}")", color));
}

void Svg::outline(const Box& box, const Stroke& stroke) {
  body_ += rectangle(
      box, fmt::format(R"(fill="none" stroke="{}" stroke-width="{:g}" stroke-dasharray="{}")",
                       stroke.color, stroke.width, stroke.dashes));
}

void Svg::marker(Point at, size_t shape, const char* color, bool filled) {
  constexpr std::array outlines{"m-3.2,0a3.2,3.2 0 1 0 6.4,0a3.2,3.2 0 1 0-6.4,0z",
                                "m-2.8,-2.8h5.6v5.6h-5.6z",
                                "m0,-3.8l3.5,6.2h-7z",
                                "m0,-3.8l3.8,3.8l-3.8,3.8l-3.8,-3.8z",
                                "m0,3.8l3.5,-6.2h-7z",
                                "m-3.4,-3.4l6.8,6.8m0,-6.8l-6.8,6.8",
                                "m-4.4,0h8.8m-4.4,-4.4v8.8"};
  body_ += fmt::format(R"(<path d="M{:.1f},{:.1f}{}" fill="{}" stroke="{}" stroke-width="1.4"/>)",
                       at.x, at.y, outlines.at(shape), filled ? color : "#fff", color);
}

void Svg::ring(Point at, const char* color) {
  body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="8" fill="none" stroke="{}"/>)", at.x,
                       at.y, color);
}

void Svg::begin_series(std::string_view name) {
  body_ += fmt::format(R"(<g class="series"><title>{}</title>)", escape_xml(name));
}

void Svg::end_series() { body_ += "</g>\n"; }

std::string Svg::finish(Point size, std::string_view title) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
      R"(viewBox="0 0 {0:.0f} {1:.0f}" role="img" aria-label="{2}" )"
      R"(font-family="Helvetica, Arial, sans-serif"><rect width="100%" height="100%" fill="#fff"/>)"
      "\n{3}</svg>\n",
      size.x, size.y, escape_xml(title), body_);
}

}  // namespace attnlab::report
