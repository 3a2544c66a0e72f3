#include "tracepoints/cupti/wanted.h"

#include "tracepoints/events/gpu_provider.h"

#define IF_ENABLED(event, want) (lttng_ust_tracepoint_enabled(cutide, event) ? (want) : 0U)

unsigned wanted_now(void)
{
	return IF_ENABLED(kernel, WANT_KERNELS) | IF_ENABLED(copy, WANT_COPIES) |
	       IF_ENABLED(memset, WANT_MEMSETS) | IF_ENABLED(call, WANT_CALLS) |
	       IF_ENABLED(sync, WANT_WAITS) | IF_ENABLED(event_record, WANT_EVENT_RECORDS) |
	       IF_ENABLED(allocation, WANT_ALLOCATIONS) | IF_ENABLED(overhead, WANT_OVERHEADS) |
	       IF_ENABLED(migration, WANT_UNIFIED) | IF_ENABLED(fault, WANT_UNIFIED);
}
