/*
 * AddressSanitizer ends a program in which another library is preloaded ahead of its own, unless
 * this option is off. The environment has it too, for a program that defines this function itself.
 */
#include "tracepoints/preload/libc.h"

EXPORT const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
