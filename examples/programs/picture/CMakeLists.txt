find_path(KANTOR_STB_INCLUDE_DIR stb_easy_font.h PATH_SUFFIXES stb REQUIRED)

add_library(kantor_picture STATIC canvas.cpp cloud_picture.cpp embedding.cpp flow.cpp heat_map.cpp
                                  matching.cpp points.cpp projection.cpp)
target_include_directories(kantor_picture SYSTEM PRIVATE ${KANTOR_STB_INCLUDE_DIR})
target_link_libraries(kantor_picture PUBLIC kantor_io PRIVATE kantor_image kantor_warnings)
kantor_compile_whole(kantor_picture)
