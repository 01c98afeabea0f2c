#pragma once

#include "io/layout.hpp"
#include "io/table.hpp"

namespace kantor::programs {

/// Looks for a second reading of text that has been read, as `values`, with `layout`.
///
/// @throws UserError, with the options that choose between them, if there is one.
void refuse_ambiguity(const Lines& lines, const Layout& layout, const Matrix& values,
                      const Format& format);

}  // namespace kantor::programs
