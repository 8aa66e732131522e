if(NOT TARGET gantry_cpu)
    return()
endif()

gantry_test(clang_route SOURCES route.c LIBRARIES test_cli_shell gantry_cuda)
add_dependencies(test_clang_route product)

# These kernels are compiled with the build, so that the tests also run on a machine that has a GPU and no clang.
set(data ${PROJECT_BINARY_DIR}/tests/data/clang)
file(GLOB inputs *.def inputs.h ${PROJECT_SOURCE_DIR}/src/cuda/clang/*.c ${PROJECT_SOURCE_DIR}/src/cuda/clang/include/*)
foreach(name maths intrinsics)
    add_custom_command(OUTPUT ${data}/${name}.fatbin
                       COMMAND ${CMAKE_COMMAND} -E make_directory ${data}
                       COMMAND ${CMAKE_COMMAND} -E env GANTRY_TOOLKIT=none GANTRY_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache
                               $<TARGET_FILE:gantry_command> link ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu
                               -o ${data}/${name}.fatbin
                       DEPENDS ${name}.cu ${inputs} COMMENT "Compiling ${name}.cu with clang" VERBATIM)
    gantry_test(clang_${name} SOURCES ${name}.c built.c ${data}/${name}.fatbin LIBRARIES test_api_support m)
endforeach()
target_compile_options(test_clang_intrinsics PRIVATE -frounding-math)
