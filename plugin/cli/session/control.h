/* Small wrappers of liblttng-ctl, LTTng's control library: its errors and handles. */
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
	return FAIL(error, "LTTng could not %s: %s", action, lttng_strerror(result));
}

/* A handle on the user-space domain of a session, or of the daemon if `session` is NULL. */
static inline Handle *control_handle(const char *session, bool per_process)
{
	struct lttng_domain domain = { .type = LTTNG_DOMAIN_UST,
				       .buf_type = per_process ? LTTNG_BUFFER_PER_PID
							       : LTTNG_BUFFER_PER_UID };
	return lttng_create_handle(session, &domain);
}
