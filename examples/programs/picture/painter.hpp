#pragma once

#include "picture/handles.hpp"
#include "picture/marks.hpp"

// Marks as calls to Cairo.
namespace kantor::programs {

/// A context whose user space is in canvas units, each of which takes `scale` of the surface's.
[[nodiscard]] CairoContext context_on(const CairoSurface& surface, double scale);

void paint_layer(cairo_t* cairo, const MarkLayer& layer);

/// Paints the layer as a single image, at the resolution of a PNG.
void paint_layer_as_image(cairo_t* cairo, const MarkLayer& layer);

void paint_label(cairo_t* cairo, const TextMark& label);

}  // namespace kantor::programs
