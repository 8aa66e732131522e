# build/octave/ and build/matlab/, each a folder for the interpreter's path. docs/matlab.md describes both.
option(GANTRY_MATLAB "Build the MATLAB binding, for the MATLAB in Matlab_ROOT_DIR or on the PATH" OFF)
option(GANTRY_MXGPUARRAY "Let the MATLAB binding take MATLAB's gpuArrays without a copy" OFF)

file(GLOB sources CONFIGURE_DEPENDS mex/*.c ../printed.c)

# Gives build/PLATFORM the .m files of common/ and of PLATFORM/, and a link to the libraries.
function(stage platform)
    set(folder ${PROJECT_BINARY_DIR}/${platform})
    foreach(part common ${platform})
        file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${part} ${part}/*.m ${part}/*.h)
        foreach(file IN LISTS files)
            configure_file(${part}/${file} ${folder}/${file} COPYONLY)
        endforeach()
    endforeach()
    file(CREATE_LINK ../lib ${folder}/lib SYMBOLIC)
endfunction()

if(GANTRY_MATLAB)
    find_package(Matlab 9.4 REQUIRED)
    stage(matlab)
    matlab_add_mex(NAME matlab_mex OUTPUT_NAME gantry_mex SRC ${sources} R2017b LINK_TO gantry Threads::Threads m)
    set_target_properties(matlab_mex PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/matlab)
    target_link_options(matlab_mex PRIVATE LINKER:-z,nodelete)
    if(GANTRY_MXGPUARRAY)
        find_path(MXGPUARRAY_INCLUDE gpu/mxGPUArray.h REQUIRED
                  HINTS ${Matlab_ROOT_DIR}/toolbox/parallel/gpu/extern/include
                        ${Matlab_ROOT_DIR}/toolbox/distcomp/gpu/extern/include)
        find_library(MXGPUARRAY_LIBRARY mwgpu REQUIRED HINTS ${Matlab_ROOT_DIR}/bin/glnxa64)
        target_compile_definitions(matlab_mex PRIVATE GANTRY_MXGPUARRAY)
        target_include_directories(matlab_mex SYSTEM PRIVATE ${MXGPUARRAY_INCLUDE})
        target_link_libraries(matlab_mex ${MXGPUARRAY_LIBRARY})
    endif()
    add_dependencies(product matlab_mex)
endif()

find_program(MKOCTFILE mkoctfile)
find_program(OCTAVE octave-cli)
if(MKOCTFILE AND OCTAVE)
    execute_process(COMMAND ${MKOCTFILE} -p OCTINCLUDEDIR OUTPUT_VARIABLE headers OUTPUT_STRIP_TRAILING_WHITESPACE
                    ERROR_QUIET)
    string(REGEX MATCH "octave-([0-9]+)" version "${headers}")
endif()
if(NOT version OR CMAKE_MATCH_1 LESS 7 OR NOT EXISTS ${headers}/mex.h)
    message(STATUS "No development files of Octave 7 or later, so no Octave binding")
    return()
endif()

set(folder ${PROJECT_BINARY_DIR}/octave)
stage(octave)
include(octave/Methods.cmake)

add_library(octave_objects OBJECT ${sources})
target_compile_definitions(octave_objects PRIVATE GANTRY_OCTAVE)
target_compile_options(octave_objects PRIVATE -fexceptions) # Octave's errors unwind through this code
target_include_directories(octave_objects SYSTEM PRIVATE ${headers})

# mkoctfile adds the marks that this release of Octave looks for. The file stays loaded, for the sake of its thread.
add_custom_command(OUTPUT ${folder}/gantry_mex.mex DEPENDS octave_objects $<TARGET_OBJECTS:octave_objects> gantry
                   COMMAND ${CMAKE_COMMAND} -E env "LD_RUN_PATH=$ORIGIN/lib" ${MKOCTFILE} --mex
                           -o ../../../octave/gantry_mex.mex $<TARGET_OBJECTS:octave_objects> -L../../../lib -lgantry
                           -Wl,-z,nodelete
                   COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(octave ALL DEPENDS ${folder}/gantry_mex.mex)
add_dependencies(product octave)

string(TIMESTAMP today %Y-%m-%d UTC)
configure_file(octave/DESCRIPTION.in DESCRIPTION @ONLY)
add_custom_target(octave_package VERBATIM
                  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/octave/package ${folder} ${CMAKE_CURRENT_BINARY_DIR}/DESCRIPTION
                          ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_BINARY_DIR}/gantry-octave-${PROJECT_VERSION}.tar.gz)
add_dependencies(octave_package octave)
if(GANTRY_CPU_DRIVER)
    add_dependencies(octave_package gantry_cpu)
endif()
