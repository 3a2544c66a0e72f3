/* The GError domain of cutide. A message names the cause and, where there is one, the fix. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CUTIDE_ERROR g_quark_from_string("cutide-error")

enum cutide_error {
	CUTIDE_ERROR_FAILED, /* exit status 1 */
	CUTIDE_ERROR_USAGE,  /* exit status 2 */
	CUTIDE_ERROR_EMPTY,  /* exit status 1: nothing was recorded */
};

/* These set an error from a printf format. Their value is false, or NULL, for the caller to return.
 */
#define FAIL(error, ...) FAIL_WITH(error, CUTIDE_ERROR_FAILED, __VA_ARGS__)
#define FAIL_USAGE(error, ...) FAIL_WITH(error, CUTIDE_ERROR_USAGE, __VA_ARGS__)
#define FAIL_NULL(error, ...)             \
	({                                \
		FAIL(error, __VA_ARGS__); \
		NULL;                     \
	})
#define FAIL_WITH(error, code, ...)                                  \
	({                                                           \
		g_set_error(error, CUTIDE_ERROR, code, __VA_ARGS__); \
		false;                                               \
	})
