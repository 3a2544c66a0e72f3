#include "analysis/advice/evidence.h"

#include "analysis/base/capped.h"

static int lightest_slot(const struct leader *leader)
{
	double least = leader->weights[0];
	for (int i = 1; i < LEADER_SLOTS; i++)
		least = MIN(least, leader->weights[i]);
	unsigned lightest = 0;
	for (int i = 0; i < LEADER_SLOTS; i++)
		lightest |= (unsigned)(leader->weights[i] <= least) << i;
	return __builtin_ctz(lightest);
}

/* A new name takes over the lightest slot, weight and all. */
static void add_weight(struct leader *leader, uint32_t name, double weight)
{
	int slot = 0;
	while (slot < LEADER_SLOTS && leader->names[slot] != name)
		slot++;
	if (slot == LEADER_SLOTS)
		slot = lightest_slot(leader);
	leader->names[slot] = name;
	leader->weights[slot] += weight;
}

void leader_add(struct leader *leader, uint32_t name, int64_t weight)
{
	add_weight(leader, name, (double)weight + 1);
}

uint32_t leader_name(const struct leader *leader)
{
	int best = 0;
	for (int i = 1; i < LEADER_SLOTS; i++)
		if (leader->weights[i] > leader->weights[best])
			best = i;
	return leader->names[best];
}

uint32_t range_of_scope(const struct catalog *catalog, uint32_t scope)
{
	uint32_t name = 0;
	while (scope != 0) {
		struct scope range = scopes_get(catalog->scopes, scope);
		name = range.name;
		scope = range.kind == RANGE_OPERATOR ? range.parent : 0;
	}
	return name;
}

void cite(struct evidence *evidence, uint32_t range, int64_t bytes, int64_t time_ns)
{
	evidence->count++;
	add_capped(&evidence->bytes, bytes);
	add_capped(&evidence->time_ns, time_ns);
	leader_add(&evidence->range, range, time_ns);
}

void cite_work(struct evidence *evidence, const struct piece *piece, const struct work *work)
{
	int64_t time_ns = span_ns(work->time);
	cite(evidence, range_of_scope(piece->catalog, work->scope), work->bytes, time_ns);
	if (work->kind == WORK_KERNEL)
		leader_add(&evidence->kernel, work->name, time_ns);
	else
		leader_add(&evidence->buffer, work->buffer, time_ns);
}

static void merge_leader(struct leader *leader, const struct leader *other)
{
	for (int i = 0; i < LEADER_SLOTS; i++)
		if (other->weights[i] > 0)
			add_weight(leader, other->names[i], other->weights[i]);
}

void evidence_merge(struct evidence *evidence, const struct evidence *other)
{
	add_capped(&evidence->count, other->count);
	add_capped(&evidence->bytes, other->bytes);
	add_capped(&evidence->time_ns, other->time_ns);
	add_capped(&evidence->async_count, other->async_count);
	evidence->streams = MAX(evidence->streams, other->streams);
	evidence->setup_ns = MAX(evidence->setup_ns, other->setup_ns);
	evidence->at_most |= other->at_most;
	evidence->rates = MAX(evidence->rates, other->rates);
	merge_leader(&evidence->range, &other->range);
	merge_leader(&evidence->buffer, &other->buffer);
	merge_leader(&evidence->kernel, &other->kernel);
}
