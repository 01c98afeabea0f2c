#pragma once

#include <string>
#include <vector>

namespace kantor::programs {

/// The user's own words for rows, columns or classes, as the bytes that came in, which need not be
/// UTF-8. Empty if there are none.
using Names = std::vector<std::string>;

}  // namespace kantor::programs
