/* Notices: messages in the trace that say what the bridge could not record. Any thread may call. */
#pragma once

#include <stdbool.h>

#include "tracepoints/events/enums.h"

/* Writes a notice, and repeats it with the definitions. A format that it has seen is ignored. */
#define notices_add(...) notices_write(false, __VA_ARGS__)

/* As notices_add(), with a line on standard error the first time: for when tracing cannot go on. */
#define notices_warn(...) notices_write(true, __VA_ARGS__)

__attribute__((format(printf, 3, 4))) void notices_write(bool warn, enum notice_kind kind,
							 const char *format, ...);

void notices_repeat(void);

/* Stops repeating them, so that a later session gets only those that are added again. */
void notices_expire(void);
