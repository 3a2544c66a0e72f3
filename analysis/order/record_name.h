/* The name under which views show a record, such as "copy h2d, pinned to device". */
#pragma once

#include "analysis/order/names.h"
#include "analysis/order/record.h"
#include <glib.h>

/* The result lives as long as `names` and `texts` do. Equal names have equal addresses. */
const char *record_name(const struct record *record, const struct names *names,
			GStringChunk *texts);
