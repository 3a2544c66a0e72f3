#include "analysis/model/pipeline.h"

#include <glib.h>
#include <stdbool.h>

/* The time without the host. Each iteration advances until some chunk finishes its stage. */
static double simulate_ns(const struct pipeline *pipeline)
{
	int64_t done[STAGE_COUNT] = { 0 };
	double spent_ns[STAGE_COUNT] = { 0 }, now_ns = 0;
	while (done[STAGE_D2H] < pipeline->chunks) {
		const bool busy[STAGE_COUNT] = {
			done[STAGE_H2D] <
				MIN(pipeline->chunks, done[STAGE_D2H] + pipeline->streams),
			done[STAGE_COMPUTE] < done[STAGE_H2D],
			done[STAGE_D2H] < done[STAGE_COMPUTE],
		};
		double speed[STAGE_COUNT], advance_ns = G_MAXDOUBLE;
		int first = 0;
		for (int i = 0; i < STAGE_COUNT; i++) {
			speed[i] =
				busy[STAGE_H2D] && busy[STAGE_D2H] ? pipeline->duplex_speed[i] : 1;
			double left_ns = (pipeline->chunk_ns[i] - spent_ns[i]) / speed[i];
			if (busy[i] && left_ns < advance_ns) {
				advance_ns = left_ns;
				first = i;
			}
		}
		for (int i = 0; i < STAGE_COUNT; i++)
			spent_ns[i] += busy[i] ? advance_ns * speed[i] : 0;
		now_ns += advance_ns;
		spent_ns[first] = 0;
		done[first]++;
	}
	return now_ns;
}

int64_t pipeline_ns(const struct pipeline *pipeline)
{
	/* The last chunk cannot start before the host has issued all the others. */
	double issued_ns = (double)(pipeline->chunks - 1) * pipeline->issue_ns;
	for (int stage = 0; stage < STAGE_COUNT; stage++)
		issued_ns += pipeline->chunk_ns[stage];
	double simulated_ns = simulate_ns(pipeline);
	return (int64_t)MIN(MAX(simulated_ns, issued_ns) + 0.5, 1e18);
}
