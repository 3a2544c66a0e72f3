/* Notices: messages in the trace that say what the bridge could not record. Any thread may call. */
#pragma once

#include "tracepoints/events/enums.h"

/* Writes a notice, and repeats it with the definitions. A format that it has seen is ignored. */
__attribute__((format(printf, 2, 3))) void notices_add(enum notice_kind kind, const char *format,
						       ...);

/* As notices_add(), with a line on standard error the first time: for when tracing cannot go on. */
__attribute__((format(printf, 2, 3))) void notices_warn(enum notice_kind kind, const char *format,
							...);

void notices_repeat(void);

/* Stops repeating them, so that a later session gets only those that are added again. */
void notices_expire(void);
