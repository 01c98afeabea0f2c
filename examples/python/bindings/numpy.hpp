#pragma once

// NumPy's own interface, for small problems. nanobind's arrays go through the buffer protocol and
// calls into Python, which take longer than such a solve.

#include <cstddef>
#include <optional>

#include "interpreter.hpp"

namespace kantor::python {

/// To be called once, before anything else here.
void import_numpy();

/// A vector that NumPy owns, and whose entries are yet to be written.
template <class Item>
struct NewVector {
  nb::object array;
  Item* data = nullptr;
};
/// For `int`, `std::ptrdiff_t`, `float` and `double`.
template <class Item>
NewVector<Item> new_vector(std::ptrdiff_t size);

/// The memory of an array. Strides count entries.
struct PlainArray {
  const void* data = nullptr;
  bool single = false;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t cols = 1;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t col_stride = 0;
};

/// Empty unless `given` is a `numpy.ndarray`, and no subclass, of `float32` or `float64` with one
/// or two `axes` as asked, which can be read in place.
std::optional<PlainArray> plain_array(nb::handle given, int axes);

}  // namespace kantor::python
