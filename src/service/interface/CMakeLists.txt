add_library(gantry_interface STATIC annotation.c description.c dimension.c interface.c load.c rules.c)
target_link_libraries(gantry_interface PUBLIC gantry_service_errors)

# Without libclang the service still takes saved descriptions.
file(GLOB llvm_homes /usr/lib/llvm-19 /usr/lib/llvm-[2-9][0-9])
find_path(CLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_homes} PATH_SUFFIXES include)
find_library(CLANG_LIBRARY clang HINTS ${CLANG_INCLUDE_DIR}/../lib)
if(NOT CLANG_INCLUDE_DIR OR NOT CLANG_LIBRARY)
    message(WARNING "libclang was not found, so gantry will read descriptions but no headers")
    return()
endif()
get_filename_component(clang_folder ${CLANG_LIBRARY} DIRECTORY)
file(GLOB clang_resources ${clang_folder}/clang/[0-9]*)
list(POP_FRONT clang_resources clang_resource)

file(GLOB header_sources CONFIGURE_DEPENDS header/*.c)
gantry_service_program(header SOURCES ${header_sources} LIBRARIES gantry_interface ${CLANG_LIBRARY})
target_include_directories(gantry_header_program SYSTEM PRIVATE ${CLANG_INCLUDE_DIR})
target_compile_definitions(gantry_header_program PRIVATE GANTRY_CLANG_RESOURCES="${clang_resource}")
