/* What libcutide exports for the NVTX injection alone. It is no part of the C API. */
#pragma once

#include <cutide/cutide.h>

#include "tracepoints/events/events.h"

struct collective {
	COLLECTIVE_EVENT(FIELD_MEMBER)
};

/* Declares the collective that this thread's next launch performs. */
CUTIDE_API void cutide_declare_collective_(const struct collective *collective);
