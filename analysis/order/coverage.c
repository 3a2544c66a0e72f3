#include "analysis/order/coverage.h"

#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/order/intake.h"

#define SPAN_AT(spans, index) g_array_index(spans, struct span, index)

struct batch {
	uint64_t number, seen, count;
	struct span time; /* empty until its watermark comes */
};

static void append(GArray **spans, struct span span)
{
	if (span.end_ns <= span.start_ns)
		return;
	if (!*spans)
		*spans = g_array_new(false, false, sizeof(struct span));
	struct span *last = (*spans)->len ? &SPAN_AT(*spans, (*spans)->len - 1) : NULL;
	if (last && span.start_ns >= last->start_ns && span.start_ns <= last->end_ns)
		last->end_ns = MAX(last->end_ns, span.end_ns);
	else
		g_array_append_val(*spans, span);
}

static int compare_starts(const void *a, const void *b)
{
	return ORDER(((const struct span *)a)->start_ns, ((const struct span *)b)->start_ns);
}

static void normalize(GArray **spans)
{
	g_autoptr(GArray) loose = g_steal_pointer(spans);
	if (!loose)
		return;
	g_array_sort(loose, compare_starts);
	for (guint i = 0; i < loose->len; i++)
		append(spans, SPAN_AT(loose, i));
}

void coverage_add_window(struct coverage *coverage, struct span time)
{
	append(&coverage->windows, time);
	if (coverage->windows->len < coverage->normalize_at)
		return;
	normalize(&coverage->windows);
	coverage->normalize_at = 2 * coverage->windows->len + 16;
}

static struct batch *get_or_add_batch(struct coverage *coverage, uint64_t number)
{
	if (coverage->last_batch && coverage->last_batch->number == number)
		return coverage->last_batch;
	if (!coverage->batches)
		coverage->batches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct batch *batch = g_hash_table_lookup(coverage->batches, (void *)number);
	if (!batch) {
		batch = g_memdup2(&(struct batch){ number }, sizeof(*batch));
		g_hash_table_insert(coverage->batches, (void *)number, batch);
	}
	return coverage->last_batch = batch;
}

static void end_if_whole(struct coverage *coverage, const struct batch *batch)
{
	if (span_ns(batch->time) == 0 || batch->seen < batch->count)
		return;
	coverage_add_window(coverage, batch->time);
	coverage->last_batch = NULL;
	g_hash_table_remove(coverage->batches, (void *)batch->number);
}

static void add_watermark(struct coverage *coverage, const struct event *event)
{
	struct span time = { capped(event->since_ns), capped(event->start_ns) };
	if (!time.start_ns || !span_shift(&time, event->clock_offset_ns, 0))
		return;
	coverage->watermark_ns = MAX(coverage->watermark_ns, time.end_ns);
	if (span_ns(time) <= 0)
		return;
	struct batch *batch = get_or_add_batch(coverage, event->batch);
	batch->time = time;
	batch->count = event->count;
	end_if_whole(coverage, batch);
}

void coverage_add(struct coverage *coverage, const struct event *event)
{
	if (event->type == EVENT_WATERMARK) {
		add_watermark(coverage, event);
	} else if (event->batch) {
		struct batch *batch = get_or_add_batch(coverage, event->batch);
		batch->seen++;
		end_if_whole(coverage, batch);
	}
}

void coverage_complete(struct coverage *coverage)
{
	normalize(&coverage->windows);
}

void coverage_clear(struct coverage *coverage)
{
	g_clear_pointer(&coverage->windows, g_array_unref);
	g_clear_pointer(&coverage->batches, g_hash_table_unref);
}

GArray *coverage_pauses(const struct coverage *coverage, struct span life)
{
	GArray *pauses = NULL;
	for (guint i = 0; coverage->windows && i < coverage->windows->len; i++) {
		struct span window = SPAN_AT(coverage->windows, i);
		append(&pauses, (struct span){ life.start_ns, MIN(window.start_ns, life.end_ns) });
		life.start_ns = MAX(life.start_ns, window.end_ns);
	}
	append(&pauses, life);
	return pauses;
}

void spans_unite(GArray **spans, const GArray *more)
{
	if (!more)
		return;
	for (guint i = 0; i < more->len; i++)
		append(spans, SPAN_AT(more, i));
	normalize(spans);
}

int64_t spans_within_ns(const GArray *spans, struct span time)
{
	guint count = spans ? spans->len : 0, first = 0;
	for (guint end = count; first < end;) {
		guint middle = first + (end - first) / 2;
		if (SPAN_AT(spans, middle).end_ns <= time.start_ns)
			first = middle + 1;
		else
			end = middle;
	}
	int64_t sum_ns = 0;
	for (guint i = first; i < count && SPAN_AT(spans, i).start_ns < time.end_ns; i++)
		sum_ns += span_overlap_ns(SPAN_AT(spans, i), time);
	return sum_ns;
}
