include(${PROJECT_SOURCE_DIR}/cmake/DeviceCode.cmake)

add_library(test_api_support STATIC support.c)
target_link_libraries(test_api_support PUBLIC gantry test_inputs)

# These two and api_memory reach inside the library; all others link the shared one.
gantry_test(api_parsing SOURCES parsing.c LIBRARIES gantry_runtime test_inputs)
gantry_test(api_toolkits SOURCES toolkits.c LIBRARIES gantry_runtime test_api_support)

gantry_test(api_numbers SOURCES numbers.c LIBRARIES test_api_support)
gantry_test(api_signatures SOURCES signatures.c LIBRARIES test_api_support)
gantry_test(api_sources SOURCES sources.c LIBRARIES test_api_support)

add_executable(example_c_api ${PROJECT_SOURCE_DIR}/examples/c-api/saxpy.c)
target_link_libraries(example_c_api PRIVATE gantry)
set_target_properties(example_c_api PROPERTIES OUTPUT_NAME saxpy RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_executable(example_sequence ${PROJECT_SOURCE_DIR}/examples/c-api/decay.c)
target_link_libraries(example_sequence PRIVATE gantry)
set_target_properties(example_sequence PROPERTIES OUTPUT_NAME decay RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

if(NOT GANTRY_CPU_DRIVER)
    return()
endif()

gantry_test(api_launches SOURCES launches.c LIBRARIES test_api_support)
gantry_test(api_programs SOURCES programs.c LIBRARIES test_api_support)
gantry_test(api_devices SOURCES devices.c LIBRARIES test_api_support ${CMAKE_DL_LIBS})
gantry_test(api_shapes SOURCES shapes.c LIBRARIES test_api_support)
gantry_test(api_copies SOURCES copies.c LIBRARIES test_api_support)
gantry_test(api_sequences SOURCES sequences.c LIBRARIES test_api_support)
gantry_test(api_saved SOURCES saved.c LIBRARIES test_api_support)
gantry_test(api_guests SOURCES guests.c LIBRARIES test_api_support test_driver)
add_test(NAME api_example COMMAND example_c_api)
set_tests_properties(api_example PROPERTIES PASS_REGULAR_EXPRESSION "^12 24 36 48\n.*does not fit int"
                     ENVIRONMENT GANTRY_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)
add_test(NAME api_sequence_example COMMAND example_sequence)
set_tests_properties(api_sequence_example PROPERTIES PASS_REGULAR_EXPRESSION "^2\n6\n$"
                     ENVIRONMENT GANTRY_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)

if(TARGET gantry_cpu)
    add_dependencies(test_api_support gantry_cpu)
    add_dependencies(example_c_api gantry_cpu)
    add_dependencies(example_sequence gantry_cpu)

    gantry_test(api_memory SOURCES memory.c ${PROJECT_SOURCE_DIR}/src/base/arena.c
                LIBRARIES gantry_runtime test_failing test_inputs)
    target_compile_definitions(test_api_memory PRIVATE GANTRY_UNPOOLED_ARENAS)
    add_dependencies(test_api_memory gantry_cpu)
    target_link_options(test_api_memory PRIVATE LINKER:--wrap=library_folder)

    add_library(test_plain_driver SHARED plain_driver.c)
    add_library(test_twin_driver SHARED plain_driver.c twin_driver.c)
    foreach(mock plain twin)
        target_link_libraries(test_${mock}_driver PRIVATE -Wl,--no-as-needed gantry_cpu)
        set_target_properties(test_${mock}_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET default
                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/data/api/${mock})
        add_dependencies(test_api_support test_${mock}_driver)
    endforeach()
endif()

function(api_data output source)
    gantry_device_code(test_api_programs api/${output} SOURCES ${PROJECT_SOURCE_DIR}/examples/${source} FLAGS ${ARGN})
endfunction()
api_data(libscheduler.a callback/scheduler.cu -lib -rdc=true -arch=sm_75)
api_data(libplain.a callback/plain_scheduler.cu -lib -arch=sm_75)
api_data(kernel_lto.fatbin multi-ptx/kernel.cu -fatbin -rdc=true -gencode arch=compute_90,code=lto_90)
api_data(blend.cubin multi-ptx/blend.cu -cubin -rdc=true -arch=sm_90)
api_data(twice.cubin twice/twice.cu -cubin -arch=sm_90)
