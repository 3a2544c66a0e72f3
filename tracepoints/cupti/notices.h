/* What the bridge has to say about its own limits. Any thread may call. */
#pragma once

#include "tracepoints/events/enums.h"

/* Writes a notice, which is then repeated with the definitions. Each format is used only once. */
__attribute__((format(printf, 2, 3))) void notices_add(enum notice_kind kind, const char *format,
						       ...);

/* As notices_add(), with one line on standard error, for when tracing cannot go on. */
__attribute__((format(printf, 2, 3))) void notices_warn(enum notice_kind kind, const char *format,
							...);

void notices_repeat(void);
