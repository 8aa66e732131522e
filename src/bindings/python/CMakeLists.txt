# The package gantry: in build/python where Python's headers are installed, and as a wheel when pip runs this build.
set(Python_FIND_UNVERSIONED_NAMES FIRST)
if(SKBUILD)
    set(needed REQUIRED)
endif()
find_package(Python 3.10 ${needed} COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/gantry)
file(GLOB sources CONFIGURE_DEPENDS core/*.c)
Python_add_library(gantry_python MODULE WITH_SOABI ${sources} ../printed.c)
target_compile_options(gantry_python PRIVATE -fno-plt) # a launch makes some twenty short calls into Python
target_link_libraries(gantry_python PRIVATE gantry Threads::Threads m)
set_target_properties(gantry_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH $ORIGIN/lib)
add_dependencies(product gantry_python)

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/gantry gantry/*.py*)
foreach(module IN LISTS modules ITEMS py.typed)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/gantry/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
    # A wheel cannot hold links, so each library goes in once, under the name that is looked for.
    add_custom_target(wheel)
    add_dependencies(wheel gantry_python)
    install(TARGETS gantry_python DESTINATION gantry)
    get_target_property(soversion gantry SOVERSION)
    set_target_properties(gantry PROPERTIES VERSION ${soversion})
    install(TARGETS gantry LIBRARY DESTINATION gantry/lib NAMELINK_SKIP)
    if(TARGET gantry_cpu)
        add_dependencies(wheel gantry_cpu)
        set(driver ${CMAKE_CURRENT_BINARY_DIR}/libcuda.so.1)
        add_custom_command(TARGET wheel POST_BUILD COMMAND ${CMAKE_STRIP} -o ${driver} $<TARGET_FILE:gantry_cpu>)
        install(PROGRAMS ${driver} DESTINATION gantry/lib/gantry/cpu)
    endif()
    # The terms of what is linked in, and of what scripts/wheel adds, as Debian and Ubuntu keep them.
    foreach(library llvm-19-dev libelf-dev libzstd-dev liblz4-dev libxxhash-dev)
        install(FILES /usr/share/doc/${library}/copyright DESTINATION ${SKBUILD_METADATA_DIR}/licenses/${library} OPTIONAL)
    endforeach()
endif()
