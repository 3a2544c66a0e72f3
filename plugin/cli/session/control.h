/* Small wrappers of liblttng-ctl, LTTng's control library: its errors, handles and domain. */
#pragma once

#include <lttng/lttng.h>
#include <stdbool.h>

#include "plugin/cli/base/say.h"

typedef struct lttng_handle Handle;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Handle, lttng_destroy_handle)

/* Turns a negative result of liblttng-ctl into the error "LTTng could not ACTION: CAUSE". */
static inline bool control_check(int result, const char *action, GError **error)
{
	if (result >= 0)
		return true;
	return fail(error, "LTTng could not %s: %s", action, lttng_strerror(result));
}

/* Converts the code that its newer functions return to such a result. */
static inline int control_result(enum lttng_error_code code)
{
	return code == LTTNG_OK ? 0 : -(int)code;
}

static inline struct lttng_domain control_domain(bool per_process)
{
	return (struct lttng_domain){ .type = LTTNG_DOMAIN_UST,
				      .buf_type = per_process ? LTTNG_BUFFER_PER_PID
							      : LTTNG_BUFFER_PER_UID };
}
