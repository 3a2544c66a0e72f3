/* What the name of a call or a kernel says about it. */
#pragma once

#include "analysis/order/record.h"

struct name_class {
	enum call_kind call_kind;
	bool blocking;
	bool communication;
};

/* Knows the names of the CUDA runtime, the CUDA driver and HIP. */
struct name_class classify_name(const char *name);
