find_package(JPEG REQUIRED)
find_path(KANTOR_EXIF_INCLUDE_DIR libexif/exif-data.h REQUIRED)
find_library(KANTOR_EXIF_LIBRARY exif REQUIRED)
find_path(KANTOR_STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb REQUIRED)

add_library(kantor_image STATIC jpeg_reader.cpp reader.cpp writer.cpp)
target_include_directories(kantor_image SYSTEM PRIVATE ${KANTOR_EXIF_INCLUDE_DIR}
                                                       ${KANTOR_STB_INCLUDE_DIR})
target_link_libraries(kantor_image PUBLIC kantor_io PRIVATE JPEG::JPEG ${KANTOR_EXIF_LIBRARY}
                                                            kantor_warnings)
kantor_compile_whole(kantor_image)
