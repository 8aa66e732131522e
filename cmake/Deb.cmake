# The Debian package, for `make deb`. dpkg-shlibdeps finds the libraries that are linked; the rest is named here.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_CMAKE_GENERATOR Ninja) # whatever the real one: for Makefiles, CPack would first build every test
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The gantry project" CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "links and launches CUDA device code, on a GPU or on the CPU")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "gantry compiles and links CUDA sources, PTX, objects and libraries, checks
the arguments against a kernel's signature, and runs it. Where there is no
GPU it runs kernels, and whole CUDA programs, on the CPU.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/dist)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                                WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(CLANG_LIBRARY MATCHES "/llvm-([0-9]+)/")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS libclang-common-${CMAKE_MATCH_1}-dev) # stddef.h, for the headers that are served
endif()
# clang compiles .cu files where there is no toolkit, and clients load OpenSSL for https.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-19, libssl3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, default-jre-headless, gcc, haproxy, pkg-config")

# CPack's own shlibs file would also offer the private libcudart to other packages.
get_target_property(soversion gantry SOVERSION)
file(CONFIGURE OUTPUT ${made}/shlibs CONTENT "libgantry ${soversion} gantry (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${made}/shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${packaging}/CompressManPage.cmake)
set(CPACK_POST_BUILD_SCRIPTS ${packaging}/InstalledSize.cmake)
include(CPack)
