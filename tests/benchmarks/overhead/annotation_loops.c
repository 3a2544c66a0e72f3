/* annotation-loops LOOP on|off SOCKET: fails unless tracing is on or off as said. */
#include <cutide/cutide.h>

#include <stdbool.h>
#include <string.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/benchmarks/overhead/bare_provider.h"
#include "tests/benchmarks/overhead/turns.h"

#define NAME "forward"

static void bare(uint64_t calls)
{
	for (uint64_t i = 0; i < calls; i++)
		lttng_ust_tracepoint(bare, mark, NAME);
}

static void fields(uint64_t calls)
{
	for (uint64_t i = 0; i < calls; i++)
		lttng_ust_tracepoint(bare, fields, 1, 2, 3, NAME);
}

static void mark(uint64_t calls)
{
	for (uint64_t i = 0; i < calls; i++)
		cutide_mark(NAME);
}

static void range(uint64_t calls)
{
	for (uint64_t i = 0; i < calls; i += 2) {
		cutide_range_push(NAME);
		cutide_range_pop();
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*loop)(uint64_t calls);
	} loops[] = {
		{ "bare", bare }, { "fields", fields }, { "mark", mark }, { "range", range }
	};

	for (size_t i = 0; argc == 4 && i < sizeof loops / sizeof *loops; i++) {
		if (strcmp(argv[1], loops[i].name) != 0)
			continue;
		bool on = loops[i].loop == bare || loops[i].loop == fields
				  ? lttng_ust_tracepoint_enabled(bare, mark)
				  : cutide_is_recording();
		if (on == (strcmp(argv[2], "on") == 0))
			return turns_take(argv[3], loops[i].loop);
		fprintf(stderr, "annotation-loops: tracing is not %s\n", argv[2]);
		return EXIT_FAILURE;
	}
	fputs("Usage: annotation-loops bare|fields|mark|range on|off SOCKET\n", stderr);
	return 2;
}
