/*
 * The LTTng-UST provider `cutide`: what CUDA did. An event's own timestamp says only when it was
 * delivered. It is generated from the lists in events.h.
 */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER cutide

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracepoints/providers/gpu_provider.h"

#if !defined(CUTIDE_GPU_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define CUTIDE_GPU_PROVIDER_H

#include <lttng/tracepoint.h>

#include "tracepoints/providers/payloads.h"

/* clang-format off */
#define GPU_ENUMERATION(name, list, count) UST_ENUMERATION(cutide, name, list)
ENUMERATIONS(GPU_ENUMERATION)

#define GPU_BRIDGE(name, fields) TRACEPOINT(cutide, name, \
	UST_FIELDS_FROM(identity_run(), identity_process()) fields(UST_FIELD))

/*
 * LTTng does not say whether a session's filter let an event through, so this event finds out.
 * Reading one of its fields sets `seen`. A filter reads all fields, and the last one then undoes
 * that. Writing, or trying to, reads only the fields that are written.
 */
#define PROBING_FIELD(name, form, type, meaning) \
	UST_##form(type, name, (payload->probe->seen = true, payload->name))
#define GPU_BRIDGE_PROBING(name, fields) TRACEPOINT(cutide, name, \
	UST_FIELDS_FROM((payload->probe->seen_before = payload->probe->seen, identity_run()), \
			identity_process()) \
	fields(PROBING_FIELD) \
	lttng_ust_field_integer_nowrite(uint8_t, seen, \
					(payload->probe->seen = payload->probe->seen_before)))

#define GPU_APP(name, fields)
#define GPU_IMPORTER(name, fields)
#define GPU_EVENT(constant, writer, name, fields, meaning) GPU_##writer(name, fields)
EVENTS(GPU_EVENT)
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
