#include "analysis/overview/overview.h"

#include "analysis/base/compare.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/activity.h"
#include "analysis/metrics/standstills.h"
#include "analysis/order/record_name.h"

/* Shared out among the devices, or among the processes. */
#define MAX_BANDS 256
#define MIN_BANDS_EACH 4
/* The bins of a band. With more than FEW_OWNERS devices or processes, each band gets fewer. */
#define MAX_BINS 4096
#define MIN_BINS 256
#define FEW_OWNERS 8
/* Work can name its call, which may be too short for a bar, unless so many others came between. */
#define RECENT_CALLS 65536

#define DRAWN_TYPES                                                                         \
	(RECORD_BUSY | RECORD_BIT(RECORD_GAP) | RECORD_BIT(RECORD_MIGRATION) |              \
	 RECORD_BIT(RECORD_FAULT) | RECORD_BIT(RECORD_CALL) | RECORD_BIT(RECORD_OVERHEAD) | \
	 RECORD_BIT(RECORD_RANGE) | RECORD_BIT(RECORD_MARK))

#define KEY(constant, key, label) key,
#define LABEL(constant, key, label) label,
const char *const category_keys[] = { CATEGORIES(KEY) };
const char *const category_labels[] = { CATEGORIES(LABEL) };

_Static_assert(CATEGORY_COUNT <= BINS_MAX_STRIPS, "each category needs a strip");

static const enum category categories_by_state[ACTIVITY_STATE_COUNT] = {
	[ACTIVITY_COMPUTE_ONLY] = CATEGORY_COMPUTE_ONLY,
	[ACTIVITY_COPY_ONLY] = CATEGORY_COPY_ONLY,
	[ACTIVITY_BOTH] = CATEGORY_BOTH,
	[ACTIVITY_COMM_ONLY] = CATEGORY_COMM_ONLY,
	[ACTIVITY_OTHER] = CATEGORY_OTHER,
};

static const enum category categories_by_class[CLASS_COUNT] = {
	[CLASS_NONE] = CATEGORY_RANGE, /* a mark */
	[CLASS_COMPUTE] = CATEGORY_KERNEL,
	[CLASS_COMM] = CATEGORY_COMM,
	[CLASS_MEMSET] = CATEGORY_MEMSET,
	[CLASS_COPY + DIRECTION_UNKNOWN] = CATEGORY_COPY,
	[CLASS_COPY + DIRECTION_H2D] = CATEGORY_H2D,
	[CLASS_COPY + DIRECTION_D2H] = CATEGORY_D2H,
	[CLASS_COPY + DIRECTION_D2D... CLASS_COPY + DIRECTION_P2P] = CATEGORY_COPY,
	[CLASS_MIGRATION... CLASS_FAULT] = CATEGORY_PAGING,
	[CLASS_CALL] = CATEGORY_CALL,
	[CLASS_BLOCKING_CALL] = CATEGORY_WAIT,
	[CLASS_STARTUP_CALL... CLASS_STARTUP] = CATEGORY_STARTUP,
	[CLASS_QUEUE_FULL] = CATEGORY_WAIT,
	[CLASS_OVERHEAD] = CATEGORY_OVERHEAD,
	[CLASS_RANGE... CLASS_CPU_WORK] = CATEGORY_RANGE,
	[CLASS_DECLARED_WAIT] = CATEGORY_WAIT,
};

/* The bands of a device or a process. */
struct group {
	GHashTable *bands; /* process or kind, stream or thread -> struct band *, weak */
	struct band *single[BAND_CALLS + 1]; /* weak: the only or the shared one of each kind */
	struct activity activity;	     /* of a device, as is the next */
	struct work_extent work;
};

struct recent_call {
	uint64_t id;
	uint32_t name;
};

struct builder {
	const struct catalog *catalog;
	struct overview *overview; /* NULL once the report has it */
	bool keeps_bars;
	size_t bins;
	struct group *groups; /* by device, and then by process */
	/* A sketch has none of these. */
	struct longest *longest;
	struct drawn_gaps *gaps;
	struct recent_call *calls; /* by id, modulo RECENT_CALLS */
};

static void band_free(void *data)
{
	struct band *band = data;
	bins_clear(&band->bins);
	g_array_unref(band->bars);
	g_array_unref(band->gaps);
	g_free(band->label);
	g_free(band);
}

void overview_free(struct overview *overview)
{
	g_ptr_array_unref(overview->bands);
	g_clear_pointer(&overview->longest, g_ptr_array_unref);
	g_string_chunk_free(overview->names);
	g_free(overview);
}

static guint group_count(const struct catalog *catalog)
{
	return catalog->devices->len + catalog->processes->len;
}

static struct builder *builder_new(const struct catalog *catalog, size_t bins, bool keeps_bars)
{
	guint owners = MAX(catalog->devices->len, catalog->processes->len);
	for (; owners > FEW_OWNERS && bins > MIN_BINS; owners /= 2)
		bins /= 2;
	struct builder *builder = g_new(struct builder, 1);
	*builder = (struct builder){ catalog, g_new0(struct overview, 1), keeps_bars, bins,
				     g_new0(struct group, group_count(catalog)) };
	builder->overview->bands = g_ptr_array_new_with_free_func(band_free);
	builder->overview->names = g_string_chunk_new(1024);
	for (guint i = 0; i < group_count(catalog); i++)
		builder->groups[i].bands = pair_table_new(NULL);
	return builder;
}

static void *create(const struct report *report)
{
	struct builder *builder = builder_new(report->catalog, MAX_BINS, true);
	builder->longest = longest_new(report->catalog);
	builder->overview->longest = longest_instances(builder->longest);
	builder->gaps = drawn_gaps_new(report, builder->longest);
	builder->calls = g_new0(struct recent_call, RECENT_CALLS);
	return builder;
}

static void *create_sketch(const struct report *report)
{
	return builder_new(report->catalog, SKETCH_BINS, false);
}

static void destroy(void *state)
{
	struct builder *builder = state;
	for (guint i = 0; i < group_count(builder->catalog); i++)
		g_hash_table_unref(builder->groups[i].bands);
	g_clear_pointer(&builder->gaps, drawn_gaps_free);
	g_clear_pointer(&builder->longest, longest_free);
	g_free(builder->calls);
	g_free(builder->groups);
	g_free(builder);
}

static struct band *band_new(struct builder *builder, struct band band)
{
	band.bins.capacity = builder->bins;
	band.bars = g_array_new(false, false, sizeof(struct bar));
	band.gaps = g_array_new(false, false, sizeof(struct drawn_gap));
	struct band *added = g_memdup2(&band, sizeof(band));
	g_ptr_array_add(builder->overview->bands, added);
	return added;
}

static struct band *get_or_add_band(struct builder *builder, enum band_kind kind,
				    const struct sample *sample)
{
	const struct record *record = sample->record;
	const struct catalog *catalog = builder->catalog;
	bool host = kind >= BAND_RANGES, several = host || kind == BAND_STREAM;
	uint32_t owner = host ? record->process : record->device;
	struct group *group = &builder->groups[owner + (host ? catalog->devices->len : 0)];
	if (several) {
		uint32_t id = host ? record->thread : record->stream;
		void *key = pair(host ? kind : record->process, id);
		struct band *band = pair_cache_lookup(sample->cache, group->bands, key);
		if (band)
			return band;
		guint owners = (host ? catalog->processes : catalog->devices)->len;
		/* A sketch's streams must not depend on whether another summary has a device. */
		guint room = MAX_BANDS /
			     MAX(owners, builder->keeps_bars ? 1 : SKETCH_DEVICES_WITH_STREAMS);
		if (g_hash_table_size(group->bands) < MAX(room, MIN_BANDS_EACH)) {
			band = band_new(builder, (struct band){ kind, owner, record->process, id });
			g_hash_table_insert(group->bands, key, band);
			return band;
		}
	}
	if (!group->single[kind])
		group->single[kind] =
			band_new(builder, (struct band){ kind, owner, .shared = several });
	return group->single[kind];
}

static enum band_kind band_kind_of(const struct record *record)
{
	if (record_has_device(record))
		return record_is(record, RECORD_BUSY) ? BAND_STREAM : BAND_PAGING;
	if (record->type == RECORD_RANGE && record->kind == RANGE_OPERATOR)
		return BAND_OPERATORS;
	return record->type == RECORD_RANGE || record->type == RECORD_MARK ? BAND_RANGES
									   : BAND_CALLS;
}

/* Makes room by dropping the shortest bars; they stay in the bins. */
static void drop_shortest(struct overview *overview)
{
	overview->least_ns =
		overview->least_ns < INT64_MAX / 2 ? MAX(overview->least_ns * 2, 125) : INT64_MAX;
	overview->bars = 0;
	for (guint i = 0; i < overview->bands->len; i++) {
		struct band *band = overview->bands->pdata[i];
		/* A new array, since each band could else hold on to room for all bars. */
		g_autoptr(GArray) old = band->bars;
		band->bars = g_array_new(false, false, sizeof(struct bar));
		for (guint n = 0; n < old->len; n++)
			if (span_ns(g_array_index(old, struct bar, n).time) >= overview->least_ns)
				g_array_append_val(band->bars, g_array_index(old, struct bar, n));
		overview->bars += band->bars->len;
	}
}

static void keep_bar(struct overview *overview, struct band *band, struct bar bar)
{
	g_array_append_val(band->bars, bar);
	for (overview->bars++; overview->bars > OVERVIEW_MAX_RECORDS;)
		drop_shortest(overview);
}

static void add_bar(struct builder *builder, struct band *band, const struct record *record,
		    enum category category)
{
	struct overview *overview = builder->overview;
	struct recent_call *call = &builder->calls[record->call_id % RECENT_CALLS];
	if (record->type == RECORD_CALL)
		*call = (struct recent_call){ record->call_id, record->name };
	if (span_ns(record->time) < overview->least_ns || overview->least_ns == INT64_MAX)
		return;
	struct bar bar = {
		.time = record->time,
		.delay_ns = band->kind == BAND_STREAM && record->has_call
				    ? record->time.start_ns - record->call.start_ns
				    : NO_VALUE,
		.bytes = record_has_device(record) && record->type != RECORD_KERNEL
				 ? record->data.bytes
				 : 0,
		.name = record_name(record, builder->catalog->names, overview->names),
		.buffer = record->buffer,
		.category = category,
		.stack = record->stack,
		.scope = record->scope,
		.call_name =
			band->kind == BAND_STREAM && call->id == record->call_id ? call->name : 0,
		.call_id = record->call_id,
	};
	keep_bar(overview, band, bar);
}

static void extend(struct span *extent, struct span time)
{
	if (extent->end_ns == 0)
		extent->start_ns = time.start_ns;
	extent->end_ns = MAX(extent->end_ns, time.end_ns);
}

static void add_unknown(struct builder *builder, const struct sample *sample, enum band_kind kind,
			struct span time)
{
	enum category category = kind == BAND_UNTRACED ? CATEGORY_UNTRACED : CATEGORY_UNACCOUNTED;
	struct band *band = get_or_add_band(builder, kind, sample);
	bins_add(&band->bins, category, time);
	if (builder->keeps_bars && span_ns(time) >= builder->overview->least_ns)
		keep_bar(builder->overview, band,
			 (struct bar){ time, .delay_ns = NO_VALUE,
				       .name = kind == BAND_UNTRACED
						       ? category_labels[category]
						       : gap_cause_label(sample->record->kind),
				       .category = category });
}

static void add_gap_before(struct builder *builder, const struct sample *sample)
{
	const struct record *work = sample->record;
	struct span gap = work_extent_add(&builder->groups[work->device].work, sample->time);
	if (gap_is_untraced(catalog_device(builder->catalog, work->device)->pauses, gap))
		add_unknown(builder, sample, BAND_UNTRACED, gap);
}

static void draw_activity(struct group *device, int64_t until_ns)
{
	struct span time;
	enum activity_state state;
	while (activity_next(&device->activity, until_ns, &time, &state))
		bins_add(&device->single[BAND_DEVICE]->bins, categories_by_state[state], time);
}

static void add(void *state, const struct sample *sample)
{
	struct builder *builder = state;
	struct overview *overview = builder->overview;
	const struct record *record = sample->record;
	if (builder->longest)
		longest_add(builder->longest, sample);
	if (!record_is(record, DRAWN_TYPES))
		return;
	if (builder->gaps)
		drawn_gaps_add(builder->gaps, sample);
	if (record_is_unaccounted(record))
		add_unknown(builder, sample, BAND_UNACCOUNTED, sample->time);
	if (record->untimed || record->type == RECORD_GAP)
		return;
	if (record_is(record, RECORD_BUSY)) {
		extend(&overview->gpu, sample->time);
		add_gap_before(builder, sample);
		get_or_add_band(builder, BAND_DEVICE, sample);
		draw_activity(&builder->groups[record->device], sample->time.start_ns);
		activity_add(&builder->groups[record->device].activity, activity_of(record),
			     sample->time);
	}
	if (record_is_pulled(record))
		return;
	enum category category = categories_by_class[record->class];
	struct band *band = get_or_add_band(builder, band_kind_of(record), sample);
	overview->records++;
	extend(&overview->all, sample->time);
	bins_add(&band->bins, category, sample->time);
	if (builder->keeps_bars)
		add_bar(builder, band, record, category);
}

static char *label_of(const struct catalog *catalog, const struct band *band, bool crowded)
{
	const char *what = band->kind == BAND_RANGES	  ? "ranges"
			   : band->kind == BAND_OPERATORS ? "operators"
							  : "calls";
	if (band->kind == BAND_DEVICE)
		return g_strdup("all streams");
	if (band->kind == BAND_PAGING)
		return g_strdup("unified memory");
	if (band->kind == BAND_UNTRACED)
		return g_strdup(category_labels[CATEGORY_UNTRACED]);
	if (band->kind == BAND_UNACCOUNTED)
		return g_strdup(category_labels[CATEGORY_UNACCOUNTED]);
	if (band->shared)
		return band->kind == BAND_STREAM ? g_strdup("later streams")
						 : g_strdup_printf("%s, later threads", what);
	const struct process *process = catalog_process(catalog, band->process);
	if (band->kind == BAND_STREAM)
		return crowded ? g_strdup_printf("stream %u, %s", band->id, process->label)
			       : g_strdup_printf("stream %u", band->id);
	const char *name = g_hash_table_lookup(process->threads, GUINT_TO_POINTER(band->id));
	return g_strdup_printf("%s, %s %u", what, name ? name : "thread", band->id);
}

static int compare_bands(const void *left, const void *right)
{
	const struct band *a = *(struct band *const *)left, *b = *(struct band *const *)right;
	int order = ORDER(band_is_host(a), band_is_host(b));
	order = order ? order : ORDER(a->owner, b->owner);
	order = order || band_is_host(a) ? order : ORDER(a->kind, b->kind);
	order = order ? order : ORDER(a->shared, b->shared);
	order = order ? order : ORDER(a->process, b->process);
	order = order ? order : ORDER(a->id, b->id);
	return order ? order : ORDER(a->kind, b->kind);
}

static void arrange(const struct catalog *catalog, GPtrArray *bands)
{
	g_ptr_array_sort(bands, compare_bands);
	/* Stream ids are told apart by process only on a device that several processes used. */
	g_autofree bool *crowded = g_new0(bool, group_count(catalog));
	for (guint i = 1; i < bands->len; i++) {
		const struct band *before = bands->pdata[i - 1], *band = bands->pdata[i];
		if (before->kind == BAND_STREAM && band->kind == BAND_STREAM && !band->shared)
			crowded[band->owner] |= before->process != band->process;
	}
	for (guint i = 0; i < bands->len; i++) {
		struct band *band = bands->pdata[i];
		band->label = label_of(catalog, band, crowded[band->owner]);
	}
}

static void finish(void *state, struct report *report)
{
	struct builder *builder = state;
	GPtrArray *bands = builder->overview->bands;
	arrange(report->catalog, bands);
	for (guint i = 0; i < bands->len; i++) {
		struct band *band = bands->pdata[i];
		if (band->kind != BAND_DEVICE)
			continue;
		draw_activity(&builder->groups[band->owner], INT64_MAX);
		if (builder->gaps)
			drawn_gaps_copy(builder->gaps, band->owner, band->gaps);
		for (int category = CATEGORY_COMPUTE_ONLY; category <= CATEGORY_OTHER; category++)
			bins_strip(&band->bins, category);
	}
	*(builder->keeps_bars ? &report->overview : &report->sketch) =
		g_steal_pointer(&builder->overview);
	report->free_overview = overview_free;
}

struct overview *overview_sketch_of(const struct catalog *catalog, const GArray *bands)
{
	struct builder *builder = builder_new(catalog, SKETCH_BINS, false);
	for (guint i = 0; i < bands->len; i++) {
		struct bins *bins = &band_new(builder, g_array_index(bands, struct band, i))->bins;
		while (bins->count > bins->capacity)
			bins_widen(bins);
	}
	struct overview *overview = builder->overview;
	overview->least_ns = INT64_MAX;
	arrange(catalog, overview->bands);
	destroy(builder);
	return overview;
}

const struct metric overview_metric = {
	/* NOLINTNEXTLINE(misc-redundant-expression): the two sets overlap. */
	.types = DRAWN_TYPES | LONGEST_TYPES,
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
};

const struct metric sketch_metric = {
	.types = RECORD_BUSY | RECORD_BIT(RECORD_GAP),
	.create = create_sketch,
	.add = add,
	.finish = finish,
	.destroy = destroy,
};
