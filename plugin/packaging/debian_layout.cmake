# CPack runs this on the installed files before it packs them.
set(root ${CPACK_TEMPORARY_DIRECTORY})
set(prefix ${root}${CPACK_PACKAGING_INSTALL_PREFIX})

# Babeltrace2 looks in its own library folder, and follows no link from there.
set(plugins ${prefix}/${CPACK_CUTIDE_PLUGINDIR})
set(system_plugins ${root}${CPACK_CUTIDE_SYSTEM_PLUGINDIR})
if(NOT plugins STREQUAL system_plugins)
	file(COPY ${plugins}/ DESTINATION ${system_plugins})
	get_filename_component(emptied ${plugins} DIRECTORY)
	file(REMOVE_RECURSE ${emptied})
endif()

file(GLOB pages ${prefix}/${CPACK_CUTIDE_MANDIR}/man?/*)
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
# Whatever the umask.
execute_process(COMMAND chmod -R u+w,go=rX ${prefix} COMMAND_ERROR_IS_FATAL ANY)
