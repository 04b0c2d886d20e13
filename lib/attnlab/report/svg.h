#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace attnlab::report {

/// In pixels, from the top left.
struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
  Point center() const { return {left + width / 2, top + height / 2}; }
};

inline constexpr const char* ink = "#1f2328";
inline constexpr const char* soft_ink = "#59636e";
inline constexpr const char* grid_ink = "#e4e7eb";

struct Stroke {
  const char* color = ink;
  double width = 1;
  const char* dashes = "none";
};

enum class Anchor : uint8_t { start, middle, end };

struct Font {
  Anchor anchor = Anchor::start;
  double size = 12;
  const char* color = ink;
  bool bold = false;
  bool upwards = false;
};

inline constexpr Font bold{.bold = true};

/// An estimate, since the viewer chooses the typeface. It allows for DejaVu Sans, a wide one that
/// stands in for Helvetica on many Linux machines.
double text_width(std::string_view text, const Font& font = {});

/// `text`, shortened to about `width` pixels.
std::string fit(std::string_view text, double width, const Font& font);

/// Draws on white, with presentation attributes only, so that any editor or converter can read it.
class Svg {
 public:
  /// `at` is halfway up the letters.
  void text(Point at, std::string_view words, const Font& font = {});
  void line(Point from, Point to, const Stroke& stroke);
  void polyline(std::span<const Point> points, const Stroke& stroke);
  void polygon(std::span<const Point> points, const char* color, double opacity);
  void fill(const Box& box, std::string_view color);
  void outline(const Box& box, const char* color);
  void outline(const Box& box, const Stroke& stroke);

  /// One of seven shapes, of which the first is a circle.
  void marker(Point at, size_t shape, const char* color, bool filled = true);
  void ring(Point at, const char* color);

  /// What is drawn until `end_series` has a tooltip, and can be picked out in the report.
  void begin_series(std::string_view name);
  void end_series();

  std::string finish(Point size, std::string_view title) const;

 private:
  std::string body_;
};

}  // namespace attnlab::report
