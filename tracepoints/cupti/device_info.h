/* What the bridge knows about a device: the fields of its event, and room for their texts. */
#pragma once

#include "tracepoints/providers/payloads.h"

struct device_info {
	struct cutide_device fields; /* its texts are NULL */
	char name[128], uuid[48], link[32];
};
