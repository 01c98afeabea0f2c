#pragma once

#include <kantor/core/rules.hpp>
#include <kantor/simplex/options.hpp>
#include <kantor/sinkhorn/options.hpp>

#include <variant>

namespace kantor::programs {

// The library takes these choices as types. A program learns them only when it runs.
using AnyRule = std::variant<Balanced, Partial, Unbalanced, Elastic>;
using AnyBackend = std::variant<NetworkSimplex, Sinkhorn>;

}  // namespace kantor::programs
