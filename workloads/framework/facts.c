/*
 * The facts of a variant: what it states and what it measured, and their output as text or JSON.
 * Every text here is a literal of this program or of CUDA, so none needs escaping.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tracepoints/events/enums.h"
#include "workloads/framework/framework.h"

#define MAX_FACTS 64
#define LABEL(constant, value, label) label,

static const char *const memory_labels[] = { MEMORY_KINDS(LABEL) };
static const char *const pair_labels[] = { "copy_and_kernel", "both_directions", "two_kernels",
					   "cpu_and_gpu" };
static const char *const overlap_labels[] = { NULL, "never", "partly", "mostly" };

/* Facts with the same name, memory kinds and size add up. */
struct fact {
	const char *name;
	enum cutide_memory src, dst;
	size_t size;
	int64_t count, amount;
};

struct group {
	struct fact facts[MAX_FACTS];
	int length;
};

static struct {
	struct group known, transfers, buffers, declared, laps, observed;
	enum overlap overlaps[PAIR_COUNT];
} all;

#define EACH(item, group)                        \
	struct fact *item = (group).facts;       \
	(item) < (group).facts + (group).length; \
	(item)++

static void add(struct group *group, struct fact new)
{
	for (EACH(fact, *group)) {
		if (strcmp(fact->name, new.name) == 0 && fact->src == new.src &&
		    fact->dst == new.dst && fact->size == new.size) {
			fact->count += new.count;
			fact->amount += new.amount;
			return;
		}
	}
	if (group->length == MAX_FACTS)
		fail("more than %d facts of one kind", MAX_FACTS);
	group->facts[group->length++] = new;
}

void know(const char *name, size_t amount)
{
	add(&all.known, (struct fact){ .name = name, .amount = (int64_t)amount });
}

void know_copies(enum cutide_memory src, enum cutide_memory dst, size_t count, size_t bytes)
{
	const char *direction = src <= CUTIDE_MEMORY_PINNED   ? "h2d"
				: dst <= CUTIDE_MEMORY_PINNED ? "d2h"
							      : "d2d";
	add(&all.transfers, (struct fact){ direction, src, dst, .count = (int64_t)count,
					   .amount = (int64_t)bytes });
}

void know_peer_copies(size_t count, size_t bytes)
{
	add(&all.transfers, (struct fact){ "p2p", CUTIDE_MEMORY_DEVICE, CUTIDE_MEMORY_DEVICE,
					   .count = (int64_t)count, .amount = (int64_t)bytes });
}

void know_buffer(const char *name, enum cutide_memory memory, size_t bytes)
{
	add(&all.buffers, (struct fact){ name, memory, .amount = (int64_t)bytes });
}

void know_declared(enum cutide_memory memory, size_t bytes)
{
	add(&all.declared,
	    (struct fact){ .name = memory_labels[memory], .amount = (int64_t)bytes });
}

void know_overlap(enum pair pair, enum overlap overlap)
{
	all.overlaps[pair] = overlap;
}

void know_serial(void)
{
	know_overlap(COPY_AND_KERNEL, NEVER);
	know_overlap(BOTH_DIRECTIONS, NEVER);
	know_overlap(TWO_KERNELS, NEVER);
}

void observe(const char *name, int64_t value)
{
	add(&all.observed, (struct fact){ .name = name, .amount = value });
}

void facts_add_lap(const char *name, size_t bytes, int64_t time_ns)
{
	add(&all.laps, (struct fact){ name, .size = bytes, .count = 1, .amount = time_ns });
}

static void print_lap(const struct fact *lap)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB" };
	double mean_ns = (double)lap->amount / (double)lap->count;
	printf("    %-16s %10.3f ms", lap->name, mean_ns / 1e6);
	if (lap->size && lap->amount > 0) {
		double size = (double)lap->size;
		int unit = 0;
		for (; unit < 3 && size >= 1024; unit++)
			size /= 1024;
		printf("  %6.4g %-3s %9.3f GB/s", size, units[unit], (double)lap->size / mean_ns);
	}
	putchar('\n');
}

void facts_print_text(const struct variant_result *result)
{
	const struct job *job = &result->job;
	if (result->skipped)
		printf("  %-18s skipped: %s\n", job->name, result->skipped);
	else
		printf("  %-18s %10.3f ms  %s\n", job->name,
		       (double)result->wall_ns / 1e6 / job->repeats,
		       result->workload->variants[job->variant].summary);
	for (EACH(lap, all.laps))
		print_lap(lap);
	for (EACH(fact, all.observed))
		printf("    %-16s %10" PRId64 "\n", fact->name, fact->amount);
	memset(&all, 0, sizeof all);
}

static void print_text_member(const char *key, const char *text)
{
	if (text)
		printf(", \"%s\": \"%s\"", key, text);
	else
		printf(", \"%s\": null", key);
}

static void print_amounts(const char *key, struct group *group, int64_t factor)
{
	printf(", \"%s\": {", key);
	for (EACH(fact, *group))
		printf("%s\"%s\": %" PRId64, fact == group->facts ? "" : ", ", fact->name,
		       fact->amount * factor);
	putchar('}');
}

static void print_lists(int64_t repeats)
{
	printf(", \"transfers\": [");
	for (EACH(fact, all.transfers))
		printf("%s{\"direction\": \"%s\", \"src\": \"%s\", \"dst\": \"%s\", "
		       "\"count\": %" PRId64 ", \"bytes\": %" PRId64 "}",
		       fact == all.transfers.facts ? "" : ", ", fact->name,
		       memory_labels[fact->src], memory_labels[fact->dst], fact->count * repeats,
		       fact->amount * repeats);
	printf("], \"buffers\": [");
	for (EACH(fact, all.buffers))
		printf("%s{\"name\": \"%s\", \"memory\": \"%s\", \"bytes\": %" PRId64 "}",
		       fact == all.buffers.facts ? "" : ", ", fact->name, memory_labels[fact->src],
		       fact->amount * repeats);
	printf("], \"laps\": [");
	for (EACH(lap, all.laps))
		printf("%s{\"name\": \"%s\", \"count\": %" PRId64 ", \"bytes\": %" PRId64
		       ", \"time_ns\": %" PRId64 "}",
		       lap == all.laps.facts ? "" : ", ", lap->name, lap->count,
		       (int64_t)lap->size * lap->count, lap->amount);
	printf("], \"overlap\": {");
	const char *separator = "";
	for (int pair = 0; pair < PAIR_COUNT; pair++) {
		if (all.overlaps[pair] == OVERLAP_UNSTATED)
			continue;
		printf("%s\"%s\": \"%s\"", separator, pair_labels[pair],
		       overlap_labels[all.overlaps[pair]]);
		separator = ", ";
	}
	putchar('}');
}

void facts_print_json(const struct variant_result *result)
{
	const struct job *job = &result->job;
	printf("{\"workload\": \"%s\", \"variant\": \"%s\"", result->workload->name, job->name);
	print_text_member("skipped", result->skipped);
	print_text_member("beats", result->workload->variants[job->variant].beats);
	print_text_member("judged_by", result->workload->judged_by);
	printf(", \"size_bytes\": %zu, \"streams\": %d, \"repeats\": %d, \"wall_ns\": %" PRId64,
	       job->bytes, job->streams, job->repeats, result->wall_ns);
	print_amounts("known", &all.known, job->repeats);
	print_amounts("declared_bytes", &all.declared, job->repeats);
	print_amounts("observed", &all.observed, 1);
	print_lists(job->repeats);
	puts("}");
	memset(&all, 0, sizeof all);
}
