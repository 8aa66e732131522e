# CPack runs this on the package that it has made. Its Installed-Size counts the CPU driver again for each link to it.
set(tree ${CPACK_TOPLEVEL_DIRECTORY}/unpacked)
foreach(package IN LISTS CPACK_PACKAGE_FILES)
    execute_process(COMMAND dpkg-deb --raw-extract ${package} ${tree} COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND du --summarize --apparent-size -k --exclude=DEBIAN ${tree} OUTPUT_VARIABLE size
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "^[0-9]+" size ${size})
    execute_process(COMMAND sed -i "s/^Installed-Size: .*/Installed-Size: ${size}/" ${tree}/DEBIAN/control
                    COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND dpkg-deb --root-owner-group -Z${CPACK_DEBIAN_COMPRESSION_TYPE} --build ${tree} ${package}
                    OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
    file(REMOVE_RECURSE ${tree})
endforeach()
