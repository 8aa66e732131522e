if(NOT TARGET gantry_simd OR NOT TARGET gantry_link)
    return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
add_library(gantry_cpu SHARED ${sources})
target_link_libraries(gantry_cpu PRIVATE gantry_simd gantry_link gantry_ptx gantry_base Threads::Threads m)

# Its own SONAME and its own bindings let it share a process with NVIDIA's driver. Its threads and its fault handlers
# outlive any dlclose().
set(folder ${PROJECT_BINARY_DIR}/lib/gantry/cpu)
set_target_properties(gantry_cpu PROPERTIES OUTPUT_NAME gantry-cpu LIBRARY_OUTPUT_DIRECTORY ${folder}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(gantry_cpu PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete LINKER:-z,noexecstack LINKER:--wrap=__cxa_atexit
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT GANTRY_SANITIZE)
    target_link_options(gantry_cpu PRIVATE LINKER:-z,defs)
endif()
if(GANTRY_SANITIZE STREQUAL thread)
    # A team's stacks take turns on one thread, which to ThreadSanitizer they may as well be. Only its record of calls
    # cannot follow them, even with its annotations for fibers, since a stack is copied and its calls return twice. So
    # the code that switches stacks is checked, but stays out of that record.
    file(GLOB switching exec/*.c check/deadlock.c)
    set_source_files_properties(${switching} PROPERTIES COMPILE_OPTIONS
        $<IF:$<C_COMPILER_ID:GNU>,--param=tsan-instrument-func-entry-exit=0,-mllvm=-tsan-instrument-func-entry-exit=0>)
endif()
add_custom_command(TARGET gantry_cpu POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libgantry-cpu.so ${folder}/libcuda.so.1
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libgantry-cpu.so ${folder}/libcuda.so)
