/*
 * The LTTng-UST provider `cutide_app`: what a program says about itself. An event's own timestamp
 * is its time. Events and fields are only ever added; docs/events.md gives their meaning.
 */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER cutide_app

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracepoints/events/app_provider.h"

#if !defined(CUTIDE_APP_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define CUTIDE_APP_PROVIDER_H

#include <lttng/tracepoint.h>

#include "tracepoints/events/fields.h"

/* clang-format off */
#define FIELDS_APP FIELDS_FROM(author->run, author->process) \
	lttng_ust_field_integer(uint32_t, thread, author->thread)

LTTNG_UST_TRACEPOINT_ENUM(cutide_app, range_kind, LTTNG_UST_TP_ENUM_VALUES(RANGE_KINDS(ENUM_VALUE)))
LTTNG_UST_TRACEPOINT_ENUM(cutide_app, mark_kind, LTTNG_UST_TP_ENUM_VALUES(MARK_KINDS(ENUM_VALUE)))
LTTNG_UST_TRACEPOINT_ENUM(cutide_app, memory, LTTNG_UST_TP_ENUM_VALUES(MEMORY_KINDS(ENUM_VALUE)))

LTTNG_UST_TRACEPOINT_EVENT(cutide_app, thread,
	LTTNG_UST_TP_ARGS(const struct author *, author, const char *, name, uint32_t, pid, const char *, program),
	LTTNG_UST_TP_FIELDS(FIELDS_APP
		lttng_ust_field_string(name, text_for_event(name))
		lttng_ust_field_integer(uint32_t, pid, pid)
		lttng_ust_field_string(program, text_for_event(program))))

LTTNG_UST_TRACEPOINT_EVENT(cutide_app, range_begin,
	LTTNG_UST_TP_ARGS(const struct author *, author, uint64_t, id, uint8_t, kind, const char *, name),
	LTTNG_UST_TP_FIELDS(FIELDS_APP
		lttng_ust_field_integer(uint64_t, id, id)
		lttng_ust_field_enum(cutide_app, range_kind, uint8_t, kind, kind)
		lttng_ust_field_string(name, name)))

LTTNG_UST_TRACEPOINT_EVENT(cutide_app, range_end,
	LTTNG_UST_TP_ARGS(const struct author *, author, uint64_t, id),
	LTTNG_UST_TP_FIELDS(FIELDS_APP
		lttng_ust_field_integer(uint64_t, id, id)))

LTTNG_UST_TRACEPOINT_EVENT(cutide_app, range_lost,
	LTTNG_UST_TP_ARGS(const struct author *, author, uint64_t, id),
	LTTNG_UST_TP_FIELDS(FIELDS_APP
		lttng_ust_field_integer(uint64_t, id, id)))

LTTNG_UST_TRACEPOINT_EVENT(cutide_app, mark,
	LTTNG_UST_TP_ARGS(const struct author *, author, uint8_t, kind, const char *, name),
	LTTNG_UST_TP_FIELDS(FIELDS_APP
		lttng_ust_field_enum(cutide_app, mark_kind, uint8_t, kind, kind)
		lttng_ust_field_string(name, name)))

LTTNG_UST_TRACEPOINT_EVENT(cutide_app, label,
	LTTNG_UST_TP_ARGS(const struct author *, author, uint8_t, memory, const char *, name),
	LTTNG_UST_TP_FIELDS(FIELDS_APP
		lttng_ust_field_enum(cutide_app, memory, uint8_t, memory, memory)
		lttng_ust_field_string(name, name)))

LTTNG_UST_TRACEPOINT_EVENT(cutide_app, traffic,
	LTTNG_UST_TP_ARGS(const struct author *, author, uint8_t, memory, uint64_t, bytes),
	LTTNG_UST_TP_FIELDS(FIELDS_APP
		lttng_ust_field_enum(cutide_app, memory, uint8_t, memory, memory)
		lttng_ust_field_integer(uint64_t, bytes, bytes)))

LTTNG_UST_TRACEPOINT_EVENT(cutide_app, spin,
	LTTNG_UST_TP_ARGS(const struct author *, author, uint64_t, duration_ns, const char *, name),
	LTTNG_UST_TP_FIELDS(FIELDS_APP
		lttng_ust_field_integer(uint64_t, duration_ns, duration_ns)
		lttng_ust_field_string(name, name)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
