configure_file(cutide.xml ${PROJECT_BINARY_DIR}/${CUTIDE_DATADIR}/cutide.xml COPYONLY)
install(FILES cutide.xml DESTINATION ${CUTIDE_DATADIR})
