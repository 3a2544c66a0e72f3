/* Flags between the host and a running kernel, and the spinning that a tracer takes for compute. */
#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/distribution.h"
#include "analysis/metrics/metric.h"
#include "analysis/metrics/overlap.h"

struct handshake_row {
	struct row row;
	const char *name;
	int64_t waits, wait_ns, signals, answer_ns, max_answer_ns;
	int64_t spins, spin_ns, round_trip_ns, max_round_trip_ns;
};

#define HANDSHAKE(...) COLUMN(handshake_row, __VA_ARGS__)

static const struct table_def handshake_table = {
	.key = "handshakes",
	.title = "Handshakes (declared)",
	.meaning = "Declared waits, signals and spins, by name. A kernel raises a flag and spins; "
		   "the host, which waited for that, answers with a signal.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct handshake_row),
	.ranked = true,
	.columns = COLUMNS(
		HANDSHAKE(name, UNIT_TEXT, "name", "The name that they share"),
		HANDSHAKE(waits, UNIT_COUNT, "waits", "Times that a host thread waited"),
		HANDSHAKE(wait_ns, UNIT_NS, "waiting", "Any host thread waited"),
		HANDSHAKE(signals, UNIT_COUNT, "signals", "Times that the host raised its flag"),
		HANDSHAKE(answer_ns, UNIT_NS, "answer",
			  "Median time from the end of a wait to its signal"),
		HANDSHAKE(max_answer_ns, UNIT_NS, NULL, "The longest of those"),
		HANDSHAKE(spins, UNIT_COUNT, NULL, "Spins that kernels timed"),
		HANDSHAKE(spin_ns, UNIT_NS, "spinning",
			  "Their sum. None counts for longer than its kernel ran"),
		HANDSHAKE(round_trip_ns, UNIT_NS, "round trip",
			  "The median spin: the host's answer, and the way of both flags"),
		HANDSHAKE(max_round_trip_ns, UNIT_NS, "longest", "The longest spin")),
};

struct spin_row {
	struct row row;
	int64_t kernel_ns, spin_ns, work_ns;
	double spin_percent;
};

#define SPIN(...) COLUMN(spin_row, __VA_ARGS__)

static const struct table_def spin_table = {
	.key = "spin",
	.title = "Compute and spinning",
	.meaning = "How much of a device's kernel time was declared as spinning. `compute_ns` "
		   "includes it. Only for a device that has some.",
	.owner = OWNER_DEVICE,
	.shape = SHAPE_SINGLE,
	.row_bytes = sizeof(struct spin_row),
	.columns = COLUMNS(
		SPIN(kernel_ns, UNIT_NS, "kernels",
		     "The sum of its kernels' times, as `kernel_sum_ns`"),
		SPIN(spin_ns, UNIT_NS, "declared spinning", "The part that they spun"),
		SPIN(spin_percent, UNIT_PERCENT, "share", "`spin_ns` as a share of `kernel_ns`"),
		SPIN(work_ns, UNIT_NS, "working", "The rest")),
};

struct handshake {
	int64_t waits, signals;
	struct interval_union waiting;
	/* The ends of the latest two waits that no signal has answered, or 0. */
	int64_t latest_end_ns, earlier_end_ns;
	struct distribution answers, spins;
};

struct handshakes {
	GHashTable *by_name; /* process, name -> struct handshake * */
	int64_t *spin_ns;    /* by device */
};

static void handshake_free(void *data)
{
	struct handshake *handshake = data;
	distribution_clear(&handshake->answers);
	distribution_clear(&handshake->spins);
	g_free(handshake);
}

static void *create(const struct report *report)
{
	struct handshakes *all = g_new(struct handshakes, 1);
	*all = (struct handshakes){ pair_table_new(handshake_free),
				    g_new0(int64_t, report->catalog->devices->len) };
	return all;
}

static void add_wait(struct handshake *handshake, const struct sample *sample)
{
	handshake->waits += sample->counted;
	union_add(&handshake->waiting, sample->time);
	handshake->earlier_end_ns = handshake->latest_end_ns;
	handshake->latest_end_ns = sample->record->untimed ? 0 : sample->record->time.end_ns;
}

/* One thread may signal when another has begun the next wait already. */
static void add_signal(struct handshake *handshake, int64_t time_ns)
{
	handshake->signals++;
	int64_t *end_ns = handshake->latest_end_ns <= time_ns ? &handshake->latest_end_ns
							      : &handshake->earlier_end_ns;
	if (*end_ns && *end_ns <= time_ns) {
		distribution_add(&handshake->answers, time_ns - *end_ns);
		*end_ns = 0;
	}
}

static void add(void *state, const struct sample *sample)
{
	struct handshakes *all = state;
	const struct record *record = sample->record;
	if ((record->type == RECORD_RANGE && record->kind != RANGE_WAIT) ||
	    (record->type == RECORD_MARK && record->kind != MARK_SIGNAL))
		return;
	struct handshake *handshake = pair_table_get_or_add(all->by_name, record->process,
							    record->name, sizeof(*handshake));
	if (record->type == RECORD_RANGE) {
		add_wait(handshake, sample);
	} else if (sample->counted && record->type == RECORD_MARK) {
		add_signal(handshake, record->time.start_ns);
	} else if (sample->counted) {
		int64_t spin_ns = MIN(capped(record->spin.duration_ns), span_ns(record->time));
		distribution_add(&handshake->spins, spin_ns);
		add_capped(&all->spin_ns[record->device], spin_ns);
	}
}

static int compare(const void *first, const void *second)
{
	const struct handshake_row *a = first, *b = second;
	return ORDER(b->spin_ns, a->spin_ns) ?: ORDER(b->wait_ns, a->wait_ns) ?: g_strcmp0(a->name, b->name);
}

static void finish(void *state, struct report *report)
{
	const struct handshakes *all = state;
	void *key;
	const struct handshake *handshake;
	FOR_EACH_ENTRY(all->by_name, key, handshake) {
		struct handshake_row row = {
			.row = { pair_first(key) },
			.name = names_text(report->catalog->names, pair_second(key)),
			.waits = handshake->waits,
			.wait_ns = handshake->waiting.total_ns,
			.signals = handshake->signals,
			.answer_ns = distribution_percentile(&handshake->answers, 50),
			.max_answer_ns = distribution_percentile(&handshake->answers, 100),
			.spins = handshake->spins.count,
			.spin_ns = handshake->spins.count ? handshake->spins.sum : NO_VALUE,
			.round_trip_ns = distribution_percentile(&handshake->spins, 50),
			.max_round_trip_ns = distribution_percentile(&handshake->spins, 100),
		};
		report_add_row(report, &handshake_table, &row);
	}
	report_sort(report, &handshake_table, compare);

	for (uint32_t device = 0; device < report->catalog->devices->len; device++) {
		const struct overlap_row *overlap = report_row(report, &overlap_table, device);
		if (!overlap || !all->spin_ns[device])
			continue;
		int64_t kernel_ns = overlap->kernel_sum_ns;
		int64_t spin_ns = MIN(all->spin_ns[device], kernel_ns);
		struct spin_row row = { { device },
					kernel_ns,
					spin_ns,
					kernel_ns - spin_ns,
					percent(spin_ns, kernel_ns) };
		report_add_row(report, &spin_table, &row);
	}
}

static void destroy(void *state)
{
	struct handshakes *all = state;
	pair_table_free(all->by_name);
	g_free(all->spin_ns);
	g_free(all);
}

const struct metric handshakes_metric = {
	.tables = TABLES(&spin_table, &handshake_table),
	.types = RECORD_BIT(RECORD_RANGE) | RECORD_BIT(RECORD_MARK) | RECORD_BIT(RECORD_SPIN),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
};
