# The header reader needs only this part, and so no libgantry.
add_library(gantry_service_errors STATIC errors.c)
target_link_libraries(gantry_service_errors PUBLIC gantry_base PkgConfig::JANSSON)

add_library(gantry_service_common STATIC command.c tensor.c)
target_link_libraries(gantry_service_common PUBLIC gantry_cli gantry_service_errors)
