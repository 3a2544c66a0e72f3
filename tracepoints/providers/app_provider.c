/* Generates the provider's probes. A process must hold them once, or it writes events twice. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints/providers/app_provider.h"
