add_library(test_driver STATIC driver.c)
target_include_directories(test_driver PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_driver PUBLIC PkgConfig::CMOCKA ${CMAKE_DL_LIBS})
if(TARGET gantry_cpu)
    add_dependencies(test_driver gantry_cpu)
endif()

add_library(test_inputs STATIC inputs.c)
target_include_directories(test_inputs PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_inputs PUBLIC gantry_base PkgConfig::CMOCKA)

# Objects, since the layers that call them may come anywhere in the link.
add_library(test_failing OBJECT failing.c)
target_include_directories(test_failing PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_failing PUBLIC gantry_base)
target_link_options(test_failing INTERFACE LINKER:--wrap=mem_alloc,--wrap=mem_free,--wrap=reallocarray)
