#include "picture/formats.hpp"

#include <cairo-pdf.h>
#include <cairo-svg.h>

#include <algorithm>
#include <new>

#include "picture/painter.hpp"
#include "picture/svg_text.hpp"

namespace kantor::programs {
namespace {

/// A mark takes about 500 bytes of SVG, so this many are about as large as their image.
constexpr std::size_t most_vector_marks = 5000;

cairo_status_t append_bytes(void* file, const unsigned char* bytes, unsigned int count) {
  try {
    static_cast<std::string*>(file)->append(reinterpret_cast<const char*>(bytes), count);
  } catch (const std::bad_alloc&) {  // It must not unwind through C.
    return CAIRO_STATUS_NO_MEMORY;
  }
  return CAIRO_STATUS_SUCCESS;
}

/// A mosaic is enlarged here, since a viewer that enlarged it would blur its cells.
bool is_better_as_image(const MarkLayer& layer) {
  return layer.marks.size() > most_vector_marks ||
         std::ranges::any_of(
             layer.marks, [](const AnyMark& mark) { return std::holds_alternative<Mosaic>(mark); });
}

/// `create` is Cairo's constructor of an SVG or PDF surface.
template <class Create>
std::string vector_file(const Create& create, const Drawing& drawing,
                        const std::vector<TextMark>& labels) {
  std::string file;
  const CairoSurface surface(create(append_bytes, &file, points_per_unit * drawing.width,
                                    points_per_unit * drawing.height));
  const CairoContext cairo = context_on(surface, points_per_unit);
  for (const MarkLayer& layer : drawing.layers) {
    (is_better_as_image(layer) ? paint_layer_as_image : paint_layer)(cairo.get(), layer);
  }
  for (const TextMark& label : labels) paint_label(cairo.get(), label);
  check_cairo(cairo_status(cairo.get()));
  cairo_surface_finish(surface.get());
  check_cairo(cairo_surface_status(surface.get()));
  return file;
}

}  // namespace

std::string render_png(const Drawing& drawing) {
  const CairoSurface surface(cairo_image_surface_create(
      CAIRO_FORMAT_RGB24, pixels_per_unit * drawing.width, pixels_per_unit * drawing.height));
  const CairoContext cairo = context_on(surface, pixels_per_unit);
  for (const MarkLayer& layer : drawing.layers) paint_layer(cairo.get(), layer);
  for (const TextMark& label : drawing.labels) paint_label(cairo.get(), label);
  check_cairo(cairo_status(cairo.get()));
  std::string file;
  check_cairo(cairo_surface_write_to_png_stream(surface.get(), append_bytes, &file));
  return file;
}

std::string render_svg(const Drawing& drawing) {
  // Cairo would turn the labels into outlines, which nobody can search or edit.
  std::string file = vector_file(cairo_svg_surface_create_for_stream, drawing, {});
  return file.insert(file.rfind("</svg>"), svg_text_of(drawing.labels));
}

std::string render_pdf(const Drawing& drawing) {
  return vector_file(cairo_pdf_surface_create_for_stream, drawing, drawing.labels);
}

}  // namespace kantor::programs
