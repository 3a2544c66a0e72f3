/*
 * Runs one variant of a workload each time that it is told to, so that a slow and a fast process
 * can take turns: advice-turns WORKLOAD VARIANT BYTES REPEATS STREAMS, where 0 streams is the usual
 * number. Each line of input names the range of a turn. Each line of output is a turn's time in ns.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/advice_programs.h"
#include "workloads/framework/framework.h"

static const struct workload *const workloads[] = {
#define WORKLOAD(name) &name##_workload,
#include "workloads/list.h"
	ADVICE_PROGRAMS(WORKLOAD) NULL
};

static const struct workload *find(const char *name, const char *variant, int *place)
{
	for (const struct workload *const *workload = workloads; *workload; workload++)
		for (*place = 0; *place < MAX_VARIANTS && (*workload)->variants[*place].name;
		     ++*place)
			if (strcmp((*workload)->name, name) == 0 &&
			    strcmp((*workload)->variants[*place].name, variant) == 0)
				return *workload;
	fail("there is no workload %s with a variant %s", name, variant);
}

int main(int argc, char **argv)
{
	if (argc != 6)
		fail("usage: advice-turns WORKLOAD VARIANT BYTES REPEATS STREAMS");
	char line[64];
	struct job job = { .name = line,
			   .bytes = strtoul(argv[3], NULL, 10),
			   .repeats = (int)strtol(argv[4], NULL, 10),
			   .streams = (int)strtol(argv[5], NULL, 10) };
	const struct workload *workload = find(argv[1], argv[2], &job.variant);
	job.n = job.bytes / sizeof(word);
	job.streams = job.streams ? job.streams : workload->streams;
	const char *no_gpu = start_gpu();
	if (no_gpu)
		fail("%s", no_gpu);

	setlinebuf(stdout);
	puts("ready");
	while (fgets(line, sizeof line, stdin)) {
		line[strcspn(line, "\n")] = '\0';
		struct variant_result result = run_variant(workload, job);
		if (result.skipped)
			fail("%s", result.skipped);
		printf("%" PRId64 "\n", result.wall_ns);
	}
	return EXIT_SUCCESS;
}
