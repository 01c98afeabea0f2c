#pragma once

#include <memory>

#include "kantor/detail/assignment/driver.hpp"

namespace kantor::detail {

template <class Base>
std::unique_ptr<Base> make_assigner() {
  return std::make_unique<AssignDriver>();
}

}  // namespace kantor::detail
