/*
 * What a program would write to LTTng in place of an annotation: the name alone, or with the other
 * fields that a report needs.
 */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bare

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/benchmarks/overhead/bare_provider.h"

#if !defined(BARE_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BARE_PROVIDER_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(bare, mark,
	LTTNG_UST_TP_ARGS(const char *, name),
	LTTNG_UST_TP_FIELDS(lttng_ust_field_string(name, name)))

LTTNG_UST_TRACEPOINT_EVENT(bare, fields,
	LTTNG_UST_TP_ARGS(uint64_t, process, uint32_t, thread, uint8_t, kind, const char *, name),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint64_t, process, process)
		lttng_ust_field_integer(uint32_t, thread, thread)
		lttng_ust_field_integer(uint8_t, kind, kind)
		lttng_ust_field_string(name, name)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
