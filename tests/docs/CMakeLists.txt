# The samples build programs without the sanitizers, and load the library into interpreters.
if(GANTRY_SANITIZE OR NOT TARGET gantry_cpu)
    return()
endif()
add_test(NAME docs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(docs PROPERTIES TIMEOUT 1200 COST 100)
