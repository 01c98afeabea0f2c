#pragma once

#include <cairo.h>
#include <glib-object.h>

#include <memory>
#include <new>
#include <stdexcept>
#include <string>

// Ownership and errors of the C libraries' objects.
namespace kantor::programs {

template <auto Release>
struct Releaser {
  void operator()(auto* object) const { Release(object); }
};

template <class Object, auto Release>
using Handle = std::unique_ptr<Object, Releaser<Release>>;

using CairoContext = Handle<cairo_t, cairo_destroy>;
using CairoSurface = Handle<cairo_surface_t, cairo_surface_destroy>;

/// Cairo's errors stick to an object, so one check after its last use is enough.
inline void check_cairo(cairo_status_t status) {
  if (status == CAIRO_STATUS_SUCCESS) return;
  if (status == CAIRO_STATUS_NO_MEMORY) throw std::bad_alloc();
  throw std::runtime_error(std::string("cannot draw the picture: ") +
                           cairo_status_to_string(status));
}

}  // namespace kantor::programs
