# A project of its own, which `make fuzz` builds with clang: the parsers, and nothing that needs LLVM or a driver.
cmake_minimum_required(VERSION 3.22)
project(gantry_fuzz LANGUAGES C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libxxhash libelf libzstd liblz4 jansson inih)

get_filename_component(root .. ABSOLUTE)
set(patterns base/* ptx/* image/* link/* cli/array/* cli/errors cli/json cli/number cli/options cli/value
    runtime/api runtime/types/* runtime/source/skim runtime/build/build runtime/build/saved
    service/common/errors service/common/tensor service/interface/*)
foreach(name call http socket text)
    list(APPEND patterns service/stubs/c/gantry_${name})
endforeach()
foreach(name call config failure kernels layout ledger metrics registry request response routes service settings slot tree
        verdict wait)
    list(APPEND patterns service/server/${name})
endforeach()
list(TRANSFORM patterns REPLACE "(.+)" "${root}/src/\\1.c")
file(GLOB parsers CONFIGURE_DEPENDS ${patterns})
file(GLOB targets CONFIGURE_DEPENDS *.c)

add_executable(fuzz ${targets} ${parsers})
target_include_directories(fuzz PRIVATE ${root}/include ${root}/src)
target_compile_definitions(fuzz PRIVATE _GNU_SOURCE GANTRY_VERSION="0" GANTRY_FENCED_ARENAS)
# The depth of the stack, as a measure of coverage, varies from run to run.
target_compile_options(fuzz PRIVATE -gline-tables-only -ffunction-sections -fdata-sections -fno-sanitize-recover=all
                       -fsanitize=fuzzer,address,undefined -fno-sanitize-coverage=stack-depth)
# Some of these files also hold functions that no target reaches, and whose callees are left out.
target_link_options(fuzz PRIVATE -fsanitize=fuzzer,address,undefined LINKER:--gc-sections LINKER:-z,start-stop-gc)
target_link_libraries(fuzz PRIVATE PkgConfig::LIBRARIES supc++ m)
