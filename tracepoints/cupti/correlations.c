#include "tracepoints/cupti/correlations.h"

/* Ids wrap, and so do these. */
static uint32_t shift, highest;

uint32_t correlations_convert(uint32_t id)
{
	if (!id)
		return 0;
	if ((int32_t)(id - highest) > 0)
		highest = id;
	return id + shift;
}

void correlations_restart(void)
{
	shift += highest;
	highest = 0;
}
