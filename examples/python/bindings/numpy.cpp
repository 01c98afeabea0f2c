#include "numpy.hpp"

#include <type_traits>

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/ndarrayobject.h>

namespace kantor::python {
namespace {

PyArrayObject* as_array(nb::handle array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());  // NOLINT(*-reinterpret-cast)
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

template <class Item>
NewVector<Item> new_vector(std::ptrdiff_t size) {
  constexpr int real = std::is_same_v<Item, float> ? NPY_FLOAT : NPY_DOUBLE;
  constexpr int integer = std::is_same_v<Item, int> ? NPY_INT : NPY_INTP;
  const npy_intp length = size;
  nb::object array =
      nb::steal(PyArray_SimpleNew(1, &length, std::is_integral_v<Item> ? integer : real));
  if (!array) throw nb::python_error();
  auto* const data = static_cast<Item*>(PyArray_DATA(as_array(array)));
  return {std::move(array), data};
}
template NewVector<int> new_vector(std::ptrdiff_t);
template NewVector<std::ptrdiff_t> new_vector(std::ptrdiff_t);
template NewVector<float> new_vector(std::ptrdiff_t);
template NewVector<double> new_vector(std::ptrdiff_t);

std::optional<PlainArray> plain_array(nb::handle given, int axes) {
  if (!PyArray_CheckExact(given.ptr())) return std::nullopt;
  PyArrayObject* const array = as_array(given);
  const int type = PyArray_TYPE(array);
  if (PyArray_NDIM(array) != axes || (type != NPY_FLOAT && type != NPY_DOUBLE) ||
      !PyArray_ISBEHAVED_RO(array))
    return std::nullopt;
  const bool single = type == NPY_FLOAT;
  const auto stride = [&](int axis) {
    const std::ptrdiff_t bytes = PyArray_STRIDE(array, axis);
    return single ? bytes / std::ptrdiff_t{sizeof(float)} : bytes / std::ptrdiff_t{sizeof(double)};
  };
  return PlainArray{.data = PyArray_DATA(array),
                    .single = single,
                    .rows = PyArray_DIM(array, 0),
                    .cols = axes == 2 ? PyArray_DIM(array, 1) : 1,
                    .row_stride = stride(0),
                    .col_stride = axes == 2 ? stride(1) : 0};
}

}  // namespace kantor::python
