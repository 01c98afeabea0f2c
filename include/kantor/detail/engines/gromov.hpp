#pragma once

#include <memory>

#include "kantor/detail/gromov/implicit/driver.hpp"

namespace kantor::detail {

template <class Method>
std::unique_ptr<DenseGromovDriver<Method>> make_gromov_driver() {
  return std::make_unique<DenseGromov<Method>>();
}

template <class Method>
std::unique_ptr<ImplicitGromovDriver<Method>> make_implicit_gromov_driver() {
  return std::make_unique<ImplicitGromov<Method>>();
}

}  // namespace kantor::detail
