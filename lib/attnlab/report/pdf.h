#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace attnlab::report {

/// A figure as one page of vector PDF, of its own size and with its fonts embedded. Nothing in
/// a build without ATTNLAB_PDF.
std::optional<std::string> svg_to_pdf(std::string_view svg);

}  // namespace attnlab::report
