/*
 * The LTTng-UST provider `cutide_app`: what a program says about itself. An event's own timestamp
 * is its time. It is generated from the lists in events.h.
 */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER cutide_app

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracepoints/providers/app_provider.h"

#if !defined(CUTIDE_APP_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define CUTIDE_APP_PROVIDER_H

#include <lttng/tracepoint.h>

#include "tracepoints/providers/payloads.h"

/* clang-format off */
UST_ENUMERATION(cutide_app, range_kind, RANGE_KINDS)
UST_ENUMERATION(cutide_app, mark_kind, MARK_KINDS)
UST_ENUMERATION(cutide_app, memory, MEMORY_KINDS)
UST_ENUMERATION(cutide_app, collective_kind, COLLECTIVE_KINDS)

#define APP_APP(name, fields) TRACEPOINT(cutide_app, name, \
	UST_FIELDS_FROM(payload->from->run, payload->from->process) \
	lttng_ust_field_integer(uint32_t, thread, payload->from->thread) \
	fields(UST_FIELD))
#define APP_BRIDGE(name, fields)
#define APP_BRIDGE_PROBING(name, fields)
#define APP_IMPORTER(name, fields)
#define APP_EVENT(constant, writer, name, fields, meaning) APP_##writer(name, fields)
EVENTS(APP_EVENT)
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
