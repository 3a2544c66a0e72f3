/* The GError domain of cutide. A message names the cause and, where there is one, the fix. */
#pragma once

#include <glib.h>

#define CUTIDE_ERROR g_quark_from_static_string("cutide-error")

enum cutide_error {
	CUTIDE_ERROR_FAILED, /* exit status 1 */
	CUTIDE_ERROR_USAGE,  /* exit status 2 */
	CUTIDE_ERROR_EMPTY,  /* exit status 1: nothing was recorded */
};
