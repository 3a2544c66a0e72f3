/* What the bridge has to say about its own limits. Any thread may call. */
#pragma once

#include "tracepoints/events/enums.h"

/* Writes a notice, which is then repeated with the definitions. A format counts only once. */
__attribute__((format(printf, 2, 3))) void notices_add(enum notice_kind kind, const char *format,
						       ...);

/* As notices_add(), with a line on standard error the first time: for when tracing cannot go on. */
__attribute__((format(printf, 2, 3))) void notices_warn(enum notice_kind kind, const char *format,
							...);

void notices_repeat(void);

/* A later session hears only of those that are added again. */
void notices_expire(void);
