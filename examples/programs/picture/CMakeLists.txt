find_package(PkgConfig REQUIRED)
pkg_check_modules(KANTOR_GRAPHICS REQUIRED IMPORTED_TARGET cairo-pdf cairo-png cairo-svg
                  pangocairo>=1.44)

add_library(
  kantor_picture STATIC
  axes.cpp
  canvas.cpp
  class_key.cpp
  cloud_picture.cpp
  embedding.cpp
  flow.cpp
  formats.cpp
  heat_map.cpp
  lettering.cpp
  matched_classes.cpp
  matching.cpp
  painter.cpp
  plane.cpp
  points.cpp
  projection.cpp
  svg_text.cpp
  ticks.cpp)
target_link_libraries(kantor_picture PUBLIC kantor_io PRIVATE PkgConfig::KANTOR_GRAPHICS
                                                              kantor_warnings)
kantor_compile_whole(kantor_picture)
