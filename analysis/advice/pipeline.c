#include "analysis/advice/pipeline.h"

#include <glib.h>
#include <stdbool.h>

/* The time for the stages alone, going from the end of one chunk's stage to the next such end. */
static double simulate_ns(const struct pipeline *pipeline)
{
	int64_t done[STAGE_COUNT] = { 0 };
	double spent_ns[STAGE_COUNT] = { 0 }, now_ns = 0;
	while (done[STAGE_DOWNLOAD] < pipeline->chunks) {
		const bool busy[STAGE_COUNT] = {
			done[STAGE_UPLOAD] <
				MIN(pipeline->chunks, done[STAGE_DOWNLOAD] + pipeline->streams),
			done[STAGE_COMPUTE] < done[STAGE_UPLOAD],
			done[STAGE_DOWNLOAD] < done[STAGE_COMPUTE],
		};
		bool crossing = busy[STAGE_UPLOAD] && busy[STAGE_DOWNLOAD];
		double speed[STAGE_COUNT], step_ns = G_MAXDOUBLE;
		int first = 0;
		for (int stage = 0; stage < STAGE_COUNT; stage++) {
			speed[stage] = crossing ? pipeline->crossing_speed[stage] : 1;
			double left_ns =
				(pipeline->chunk_ns[stage] - spent_ns[stage]) / speed[stage];
			if (busy[stage] && left_ns < step_ns) {
				step_ns = left_ns;
				first = stage;
			}
		}
		for (int stage = 0; stage < STAGE_COUNT; stage++)
			spent_ns[stage] += busy[stage] ? step_ns * speed[stage] : 0;
		now_ns += step_ns;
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
