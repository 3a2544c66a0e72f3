#include "analysis/metrics/rank_logs.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/base/compare.h"
#include "analysis/metrics/activity.h"
#include "analysis/metrics/collectives.h"
#include "analysis/metrics/step_finder.h"
#include "analysis/metrics/steps.h"
#include "analysis/order/communication.h"
#include "analysis/order/intake.h"

/* The collectives of further communicators and kinds are in no log. */
#define MAX_LOGS 256
/* The sample by time takes whole slots of 2^25 ns, far longer than NTP lets clocks differ. */
#define SLOT_BITS 25
#define LOGGED_MEMBERS (sizeof(struct logged) / sizeof(int64_t))

/* clang-format off */
const struct table_def log_table = {
	.key = "rank_logs",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct log_row),
	.columns = COLUMNS(
		PRIVATE_COLUMN(log_row, process, UNIT_ID, ROLE_PROCESS),
		PRIVATE_COLUMN(log_row, communicator, UNIT_ID),
		PRIVATE_COLUMN(log_row, kind, UNIT_ID),
		PRIVATE_COLUMN(log_row, group_size, UNIT_COUNT),
		PRIVATE_COLUMN(log_row, count, UNIT_COUNT),
		PRIVATE_COLUMN(log_row, named_steps, UNIT_FLAG),
		PRIVATE_COLUMN(log_row, packed, UNIT_TEXT)),
};

const struct table_def share_table = {
	.key = "rank_shares",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct share_row),
	.columns = COLUMNS(
		PRIVATE_COLUMN(share_row, process, UNIT_ID, ROLE_PROCESS),
		PRIVATE_COLUMN(share_row, span_ns, UNIT_NS),
		PRIVATE_COLUMN(share_row, compute_ns, UNIT_NS),
		PRIVATE_COLUMN(share_row, comm_ns, UNIT_NS),
		PRIVATE_COLUMN(share_row, comm_hidden_ns, UNIT_NS),
		PRIVATE_COLUMN(share_row, idle_ns, UNIT_NS)),
};
/* clang-format on */

struct kept {
	struct logged logged;
	int64_t launch_ns;
	guint log;
};

struct rank_state {
	struct work_extent extent;
	int64_t untraced_ns;
	struct interval_union compute, comm, kernels, own_work, all_work;
	GArray *logs;	/* struct log_row; NULL until it communicates, as is the next */
	GArray *kept;	/* struct kept */
	unsigned level; /* each of the two samples takes one in 2^level */
};

struct rank_logs {
	const struct catalog *catalog;
	GHashTable *ranks; /* device, process -> struct rank_state * */
	GHashTable *kinds; /* for collective_kind_of() */
};

static void rank_free(void *data)
{
	struct rank_state *rank = data;
	g_clear_pointer(&rank->logs, g_array_unref);
	g_clear_pointer(&rank->kept, g_array_unref);
	g_free(rank);
}

static void *create(const struct report *report)
{
	struct rank_logs logs = { report->catalog, pair_table_new(rank_free),
				  pair_table_new(NULL) };
	return g_memdup2(&logs, sizeof(logs));
}

static void destroy(void *state)
{
	struct rank_logs *logs = state;
	g_hash_table_unref(logs->ranks);
	g_hash_table_unref(logs->kinds);
	g_free(logs);
}

/* A hash, since every 2^level-th collective might always be the same one of a step. */
static bool is_picked(uint64_t value, unsigned level)
{
	value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
	value = (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
	return level == 0 || (level < 64 && value >> (64 - level) == 0);
}

static bool is_in_sample(const struct logged *logged, unsigned level)
{
	return is_picked(logged->number, level) || is_picked(logged->end_ns >> SLOT_BITS, level);
}

static void keep(struct rank_state *rank, const struct kept *kept)
{
	if (is_in_sample(&kept->logged, rank->level))
		g_array_append_vals(rank->kept, kept, 1);
	while (rank->kept->len > MAX_LOGGED) {
		struct kept *all = &g_array_index(rank->kept, struct kept, 0);
		guint count = 0;
		rank->level++;
		for (guint i = 0; i < rank->kept->len; i++)
			if (is_in_sample(&all[i].logged, rank->level))
				all[count++] = all[i];
		g_array_set_size(rank->kept, count);
	}
}

/* MAX_LOGS if it is new, and there is no room. */
static guint get_or_add_log(struct rank_state *rank, struct log_row wanted)
{
	if (!rank->logs) {
		rank->logs = g_array_new(false, false, sizeof(struct log_row));
		rank->kept = g_array_new(false, false, sizeof(struct kept));
	}
	guint index = 0;
	for (; index < rank->logs->len; index++) {
		const struct log_row *log = &g_array_index(rank->logs, struct log_row, index);
		if (log->kind == wanted.kind && log->communicator == wanted.communicator)
			return index;
	}
	if (index < MAX_LOGS)
		g_array_append_val(rank->logs, wanted);
	return index;
}

static void add_collective(struct rank_logs *logs, struct rank_state *rank,
			   const struct record *record)
{
	static const struct record undeclared;
	__auto_type declared =
		(record->type == RECORD_COLLECTIVE ? record : &undeclared)->collective;
	enum collective_kind kind = collective_kind_of(logs->catalog, logs->kinds, record);
	struct log_row wanted = {
		.row = { record->device },
		.process = record->process,
		.communicator = (int64_t)(declared.communicator & INT64_MAX),
		/* One rank's send is another's receive. */
		.kind = collective_is_point_to_point(kind) ? COLLECTIVE_SEND_RECV : kind,
	};
	guint index = get_or_add_log(rank, wanted);
	if (index == MAX_LOGS)
		return;
	struct log_row *log = &g_array_index(rank->logs, struct log_row, index);
	log->count++;
	log->group_size = MAX(log->group_size, declared.group_size);

	int64_t now_ns = record->time.start_ns, compute_ns = union_before_ns(rank->compute, now_ns);
	struct logged logged = {
		.number = declared.sequence ?: log->count,
		.end_ns = record->time.end_ns,
		.duration_ns = span_ns(record->time),
		.bytes = declared.bytes,
		.spent_ns = { compute_ns, union_before_ns(rank->own_work, now_ns) - compute_ns,
			      now_ns - rank->extent.time.start_ns - rank->untraced_ns -
				      union_before_ns(rank->all_work, now_ns) },
	};
	keep(rank,
	     &(struct kept){ logged, record->has_call ? record->call.start_ns : now_ns, index });
}

static void add(void *state, const struct sample *sample)
{
	struct rank_logs *logs = state;
	const struct record *record = sample->record;
	if (record->untimed || (record->type == RECORD_COLLECTIVE && record->class != CLASS_COMM))
		return;
	struct rank_state *rank = pair_cache_get_or_add(sample->cache, logs->ranks, record->device,
							record->process, sizeof(*rank));
	struct span gap = work_extent_add(&rank->extent, sample->time);
	if (gap_is_untraced(catalog_process(logs->catalog, record->process)->pauses, gap))
		rank->untraced_ns += span_ns(gap);
	union_add(&rank->all_work, sample->time);
	union_add(record->class == CLASS_COMM ? &rank->comm : &rank->own_work, sample->time);
	if (record->class == CLASS_COMPUTE)
		union_add(&rank->compute, sample->time);
	if (record_is(record, RECORD_COMMUNICATION))
		union_add(&rank->kernels, sample->time);
	if (record_is_collective(record) && sample->counted)
		add_collective(logs, rank, record);
}

struct numbered_step {
	struct span time;
	int64_t number, named;
};

static int compare_starts(const void *left, const void *right)
{
	const struct numbered_step *a = left, *b = right;
	return ORDER(a->time.start_ns, b->time.start_ns) ?: ORDER(a->number, b->number);
}

/* The listed steps of a process, by start. The caller owns the array. */
static GArray *steps_of(const struct report *report, uint32_t process, bool *named)
{
	GArray *steps = g_array_new(false, false, sizeof(struct numbered_step));
	const struct table *table = report_table(report, step_table.key);
	size_t first, count = table_rows_of(table, process, &first);
	for (size_t i = first; i < first + count; i++) {
		const struct step_row *row = table_row(table, i);
		int64_t start_ns = row->start_ns + report->catalog->first_activity_ns;
		struct numbered_step step = { { start_ns, start_ns + row->time_ns },
					      row->number,
					      step_name_number(row->name ?: "") };
		g_array_append_val(steps, step);
	}
	g_array_sort(steps, compare_starts);
	const struct numbered_step *all = (void *)steps->data;
	*named = count > 0;
	for (size_t i = 0; i < count; i++)
		*named &= all[i].named > (i ? all[i - 1].named : -1);
	return steps;
}

static int64_t step_at(const GArray *steps, bool named, int64_t time_ns)
{
	const struct numbered_step *all = (void *)steps->data;
	guint low = 0;
	for (guint high = steps->len; low < high;) {
		guint middle = (low + high) / 2;
		if (all[middle].time.start_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == 0 || time_ns >= all[low - 1].time.end_ns)
		return NO_STEP;
	return named ? all[low - 1].named : all[low - 1].number;
}

/* Each member is stored as its difference from that of the collective before. */
static const char *pack(struct report *report, const GArray *kept, guint log)
{
	g_autoptr(GString) text = g_string_new(NULL);
	int64_t before[LOGGED_MEMBERS] = { 0 }, members[LOGGED_MEMBERS];
	for (guint i = 0; i < kept->len; i++) {
		if (g_array_index(kept, struct kept, i).log != log)
			continue;
		memcpy(members, &g_array_index(kept, struct kept, i).logged, sizeof(members));
		for (size_t n = 0; n < LOGGED_MEMBERS; n++)
			g_string_append_printf(text, "%" PRId64 " ", members[n] - before[n]);
		memcpy(before, members, sizeof(members));
	}
	return report_text(report, "%s", text->str);
}

static int compare_ends(const void *a, const void *b)
{
	return ORDER(((const struct logged *)a)->end_ns, ((const struct logged *)b)->end_ns);
}

GArray *log_unpack(const struct log_row *log)
{
	GArray *all = g_array_new(false, false, sizeof(struct logged));
	int64_t members[LOGGED_MEMBERS] = { 0 };
	for (char *text = (char *)log->packed; text && *text && all->len < MAX_LOGGED;) {
		/* The limits keep the differences of any two from overflowing. */
		for (size_t n = 0; n < LOGGED_MEMBERS; n++) {
			__int128 value = (__int128)members[n] + g_ascii_strtoll(text, &text, 10);
			members[n] = (int64_t)CLAMP(value, -1, TIME_LIMIT_NS - 1);
			text += *text == ' ';
		}
		g_array_append_vals(all, members, 1);
	}
	g_array_sort(all, compare_ends);
	return all;
}

static void add_logs(struct report *report, uint32_t process, struct rank_state *rank)
{
	bool named;
	g_autoptr(GArray) steps = steps_of(report, process, &named);
	for (guint i = 0; i < rank->kept->len; i++) {
		struct kept *kept = &g_array_index(rank->kept, struct kept, i);
		kept->logged.step = step_at(steps, named, kept->launch_ns);
	}
	for (guint i = 0; i < rank->logs->len; i++) {
		struct log_row *log = &g_array_index(rank->logs, struct log_row, i);
		log->named_steps = named;
		log->packed = pack(report, rank->kept, i);
		report_add_row(report, &log_table, log);
	}
}

static void add_share(struct report *report, const void *key, const struct rank_state *rank)
{
	struct share_row share = {
		.row = { pair_first(key) },
		.process = pair_second(key),
		.span_ns = span_ns(rank->extent.time) - rank->untraced_ns,
		.compute_ns = rank->compute.total_ns,
		.comm_ns = rank->comm.total_ns,
		.comm_hidden_ns = union_shared_ns(rank->comm, rank->compute, rank->kernels),
	};
	share.idle_ns = share.span_ns - rank->all_work.total_ns;
	report_add_row(report, &share_table, &share);
}

static int compare_logs(const void *left, const void *right)
{
	const struct log_row *a = left, *b = right;
	return ORDER(a->process, b->process)
		       ?: ORDER(a->communicator, b->communicator) ?: ORDER(a->kind, b->kind);
}

static int compare_shares(const void *a, const void *b)
{
	return ORDER(((const struct share_row *)a)->process,
		     ((const struct share_row *)b)->process);
}

static void finish(void *state, struct report *report)
{
	void *key;
	struct rank_state *rank;
	FOR_EACH_ENTRY(((struct rank_logs *)state)->ranks, key, rank) {
		if (rank->logs)
			add_logs(report, pair_second(key), rank);
		if (catalog_device(report->catalog, pair_first(key))->users > 1)
			add_share(report, key, rank);
	}
	report_sort(report, &log_table, compare_logs);
	report_sort(report, &share_table, compare_shares);
}

const struct metric rank_logs_metric = {
	.tables = TABLES(NULL),
	.types = RECORD_WORK | RECORD_BIT(RECORD_COLLECTIVE),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
	.private_tables = TABLES(&log_table, &share_table),
};
