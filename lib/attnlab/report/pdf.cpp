#include <attnlab/report/pdf.h>

#ifdef ATTNLAB_PDF

#include <cairo-pdf.h>
#include <librsvg/rsvg.h>

#include <memory>
#include <stdexcept>

namespace attnlab::report {
namespace {

template <typename Type, typename Release>
auto owned(Type* pointer, Release release) {
  return std::unique_ptr<Type, Release>(pointer, release);
}

cairo_status_t append(void* pdf, const unsigned char* bytes, unsigned int count) {
  static_cast<std::string*>(pdf)->append(reinterpret_cast<const char*>(bytes), count);
  return CAIRO_STATUS_SUCCESS;
}

[[noreturn]] void fail(GError* error) {
  throw std::runtime_error(std::string("cannot draw a PDF: ") +
                           owned(error, g_error_free)->message);
}

}  // namespace

std::optional<std::string> svg_to_pdf(std::string_view svg) {
  GError* error = nullptr;
  const auto* bytes = reinterpret_cast<const guint8*>(svg.data());
  const auto picture = owned(rsvg_handle_new_from_data(bytes, svg.size(), &error), g_object_unref);
  if (!picture) fail(error);
  constexpr double points_per_pixel = 0.75;
  RsvgRectangle page{};
  rsvg_handle_get_intrinsic_size_in_pixels(picture.get(), &page.width, &page.height);
  page.width *= points_per_pixel;
  page.height *= points_per_pixel;

  std::string pdf;
  const auto surface =
      owned(cairo_pdf_surface_create_for_stream(append, &pdf, page.width, page.height),
            cairo_surface_destroy);
  // pdfLaTeX warns of a later version, and a date would make equal figures differ.
  cairo_pdf_surface_restrict_to_version(surface.get(), CAIRO_PDF_VERSION_1_5);
  cairo_pdf_surface_set_metadata(surface.get(), CAIRO_PDF_METADATA_CREATE_DATE, "");
  const auto canvas = owned(cairo_create(surface.get()), cairo_destroy);
  if (rsvg_handle_render_document(picture.get(), canvas.get(), &page, &error) == 0) fail(error);
  cairo_surface_finish(surface.get());
  return pdf;
}

}  // namespace attnlab::report

#else

std::optional<std::string> attnlab::report::svg_to_pdf(std::string_view /*svg*/) { return {}; }

#endif
