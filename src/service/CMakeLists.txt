# The service's programs lie in lib/gantry/, where the command finds them. Nothing else depends on them.
pkg_check_modules(JANSSON QUIET IMPORTED_TARGET GLOBAL jansson)
if(NOT JANSSON_FOUND)
    message(WARNING "The service is left out for want of jansson; `scripts/dependencies service` installs it.")
    return()
endif()
set(GANTRY_SERVICE_DIR ${PROJECT_BINARY_DIR}/lib/gantry)

# gantry_service_program(NAME SOURCES file... LIBRARIES target...): lib/gantry/gantry-NAME, as gantry_NAME_program.
function(gantry_service_program name)
    cmake_parse_arguments(PROGRAM "" "" "SOURCES;LIBRARIES" ${ARGN})
    add_executable(gantry_${name}_program ${PROGRAM_SOURCES})
    set_target_properties(gantry_${name}_program PROPERTIES OUTPUT_NAME gantry-${name}
                          RUNTIME_OUTPUT_DIRECTORY ${GANTRY_SERVICE_DIR})
    target_link_libraries(gantry_${name}_program PRIVATE ${PROGRAM_LIBRARIES})
    add_dependencies(product gantry_${name}_program)
    set_property(GLOBAL APPEND PROPERTY GANTRY_SERVICE_PROGRAMS gantry_${name}_program) # to be installed
endfunction()

foreach(part common interface stubs client worker server)
    add_subdirectory(${part})
endforeach()
