find_library(IBERTY_LIBRARY iberty REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(cutide-analysis STATIC ${sources})
target_link_libraries(cutide-analysis PUBLIC PkgConfig::GLIB PkgConfig::YAJL m
	PRIVATE ${IBERTY_LIBRARY})
