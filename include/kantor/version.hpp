#pragma once

// CMake reads these too. docs/installing.md says what later releases keep.

// NOLINTBEGIN(*-macro-to-enum, *-macro-usage): they are for the preprocessor.
#define KANTOR_VERSION_MAJOR 2
#define KANTOR_VERSION_MINOR 0
#define KANTOR_VERSION_PATCH 0

/// 10203 for version 1.2.3.
#define KANTOR_VERSION \
  (KANTOR_VERSION_MAJOR * 10000 + KANTOR_VERSION_MINOR * 100 + KANTOR_VERSION_PATCH)
// NOLINTEND(*-macro-to-enum, *-macro-usage)
