#include "analysis/advice/tables.h"
#include "analysis/metrics/metric.h"

static void finish(void *state, struct report *report)
{
	(void)state;
	(void)report;
}

const struct metric advice_metric = {
	.tables = TABLES(&advice_table, &replay_table),
	.finish = finish,
};
