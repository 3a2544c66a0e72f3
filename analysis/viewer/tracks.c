#include "analysis/viewer/tracks.h"

#include "analysis/base/heap.h"
#include "analysis/base/labels.h"
#include "analysis/base/short_name.h"
#include "analysis/base/units.h"
#include "analysis/metrics/step_detector.h"
#include "analysis/order/record_name.h"
#include "analysis/viewer/lanes.h"

const char *const slice_kind_labels[] = { SLICE_KINDS(ENUM_LABEL) NULL };
const char *const mark_cause_labels[] = { MARK_CAUSES(ENUM_LABEL) NULL };
const char *const activity_labels[] = { ACTIVITY_STATES(ENUM_LABEL) NULL };

/* Far above any real rate, and low enough for thousands to be added. */
#define MAX_BYTES_PER_S 1e15

/* With more, a table of statistics has no room for its numbers. */
#define SHORT_NAME_CHARACTERS 60

static const enum slice_kind slice_kinds_by_class[CLASS_COUNT] = {
	[CLASS_COMPUTE] = SLICE_KERNEL,
	[CLASS_COMM] = SLICE_COMMUNICATION,
	[CLASS_MEMSET] = SLICE_MEMSET,
	[CLASS_COPY + DIRECTION_UNKNOWN] = SLICE_COPY,
	[CLASS_COPY + DIRECTION_H2D] = SLICE_H2D,
	[CLASS_COPY + DIRECTION_D2H] = SLICE_D2H,
	[CLASS_COPY + DIRECTION_D2D] = SLICE_D2D,
	[CLASS_COPY + DIRECTION_H2H] = SLICE_H2H,
	[CLASS_COPY + DIRECTION_P2P] = SLICE_P2P,
	[CLASS_MIGRATION] = SLICE_MIGRATION,
	[CLASS_FAULT] = SLICE_FAULT,
	[CLASS_CALL] = SLICE_CALL,
	[CLASS_BLOCKING_CALL] = SLICE_BLOCKING_CALL,
	[CLASS_STARTUP_CALL] = SLICE_CALL,
	[CLASS_STARTUP... CLASS_OVERHEAD] = SLICE_OVERHEAD,
	[CLASS_RANGE] = SLICE_RANGE,
	[CLASS_CPU_WORK] = SLICE_CPU_WORK,
	[CLASS_DECLARED_WAIT] = SLICE_WAIT,
};

struct copy_rate {
	const char *row; /* NULL until it is first shown */
	uint64_t bytes_per_s, total_bytes;
	bool changed;
};

struct device_state {
	struct activity activity;
	struct copy_rate rates[DIRECTION_COUNT];
	const GArray *pauses; /* weak */
	guint pauses_begun;
	bool untraced; /* a pause has begun, and no work has run after its end */
	enum activity_state shown;
	bool changed;
};

/* What the end of a slice or of GPU work must undo. */
struct pending_end {
	struct lane *lane;	      /* weak; NULL if it closes no slice */
	struct device_state *device;  /* weak; NULL if it is no work of any length */
	struct device_state *pausing; /* weak; not NULL if this is only the start of its pause */

	struct copy_rate *rate; /* weak; NULL if it is no copy */
	uint64_t bytes_per_s, bytes;

	uint32_t process;
	int64_t step;	  /* of that process; not 0 if this is only the end of that step */
	bool begins_step; /* it is the start of that step, a detected one, instead */
};

struct tracks {
	struct ordering *ordering;   /* weak */
	const struct survey *survey; /* weak */
	struct lanes *lanes;
	GStringChunk *texts;
	GHashTable *short_names;     /* a kernel's name -> its short name; both weak */
	GHashTable *short_name_uses; /* a short name, weak -> how many kernels would have it */
	struct step_finder *steps;
	const struct record *range; /* the one that the step finder is looking at */
	int64_t *open_steps;	    /* by process: the number of the latest to begin */
	struct span span;
	const struct record *ahead; /* read, but not yet drawn */
	bool exhausted;
	int64_t now_ns;
	uint64_t serial;
	struct heap ends; /* by time, the last begun first; each index is a struct pending_end * */
	struct device_state *devices;
	GPtrArray *changed; /* struct device_state *, weak: those to show before time moves on */
	GArray *ready;	    /* struct track_event */
	guint taken;
};

static struct track_event *emit(struct tracks *tracks, enum track_event_type type,
				const char *group)
{
	g_array_set_size(tracks->ready, tracks->ready->len + 1);
	struct track_event *event =
		&g_array_index(tracks->ready, struct track_event, tracks->ready->len - 1);
	event->type = type;
	event->time_ns = tracks->now_ns;
	event->group = group;
	return event;
}

/* Takes the name, which may be NULL for no mark. */
static void warn(struct tracks *tracks, const char *row, char *name)
{
	if (!name)
		return;
	struct track_event *mark =
		emit(tracks, TRACK_MARK, g_string_chunk_insert_const(tracks->texts, "Recording"));
	mark->slice.row = row;
	mark->slice.name = g_string_chunk_insert_const(tracks->texts, name);
	mark->slice.cause = CAUSE_LOSS;
	g_free(name);
}

static void mark_loss(struct tracks *tracks, int64_t count, const char *what)
{
	if (count > 0)
		warn(tracks, "losses", g_strdup_printf("%s: %s", what, count_text(count).text));
}

static struct span span_of(const struct catalog *catalog)
{
	struct span all = { INT64_MAX, 0 };
	for (guint i = 0; i < catalog->processes->len; i++) {
		struct span life = catalog_process(catalog, i)->life;
		if (life.end_ns > 0)
			all = (struct span){ MIN(all.start_ns, life.start_ns),
					     MAX(all.end_ns, life.end_ns) };
	}
	return all.end_ns > 0 ? all : (struct span){ 0, 0 };
}

static void await_pause(struct tracks *tracks, struct device_state *device)
{
	if (!device->pauses || device->pauses_begun == device->pauses->len)
		return;
	struct span pause = g_array_index(device->pauses, struct span, device->pauses_begun);
	if (pause.start_ns >= tracks->survey->window.end_ns)
		return;
	struct pending_end start = { .pausing = device };
	heap_push(&tracks->ends, (struct heap_entry){ { pause.start_ns, device - tracks->devices },
						      (size_t)g_memdup2(&start, sizeof(start)) });
}

static void emit_step(struct tracks *tracks, uint32_t process, int64_t number, const char *name)
{
	struct track_event *event =
		emit(tracks, TRACK_STEP, lanes_process_group(tracks->lanes, process));
	event->slice.id = tracks->open_steps[process] = number;
	event->slice.name = name;
}

static void begin_step(void *data, const struct step_loop *loop, const struct step *step)
{
	struct tracks *tracks = data;
	uint32_t process = tracks->range->process;
	if (g_strcmp0(loop->name, tracks->survey->loops->pdata[process]) != 0 ||
	    span_overlap_ns(step->time, tracks->survey->window) == 0)
		return;
	emit_step(tracks, process, step->number,
		  record_name(tracks->range, ordering_catalog(tracks->ordering)->names,
			      tracks->texts));
	struct pending_end end = { .process = process, .step = step->number };
	heap_push(&tracks->ends,
		  (struct heap_entry){ { MIN(step->time.end_ns, tracks->survey->window.end_ns),
					 UINT64_MAX - process },
				       (size_t)g_memdup2(&end, sizeof(end)) });
}

/* They begin with no record, so both of their edges wait among the ends. */
static void await_detected_steps(struct tracks *tracks)
{
	const struct survey *survey = tracks->survey;
	for (guint i = 0; i < survey->detected->len; i++) {
		struct detected_step step =
			g_array_index(survey->detected, struct detected_step, i);
		int64_t edges_ns[] = { MIN(step.time.end_ns, survey->window.end_ns),
				       MAX(step.time.start_ns, tracks->now_ns) };
		for (int begins = 0; begins < 2 && edges_ns[1] < edges_ns[0]; begins++) {
			struct pending_end edge = { .process = step.process,
						    .step = step.number,
						    .begins_step = begins };
			heap_push(&tracks->ends,
				  (struct heap_entry){
					  { edges_ns[begins],
					    UINT64_MAX - 2 * (uint64_t)step.process - !begins },
					  (size_t)g_memdup2(&edge, sizeof(edge)) });
		}
	}
}

struct tracks *tracks_new(struct ordering *ordering, const struct survey *survey)
{
	const struct catalog *catalog = ordering_catalog(ordering);
	struct tracks *tracks = g_new0(struct tracks, 1);
	tracks->ordering = ordering;
	tracks->survey = survey;
	tracks->short_names = g_hash_table_new(NULL, NULL);
	tracks->short_name_uses = g_hash_table_new(NULL, NULL);
	tracks->steps = step_finder_new(catalog);
	step_finder_listen(tracks->steps, begin_step, tracks);
	tracks->open_steps = g_new0(int64_t, catalog->processes->len);
	tracks->texts = g_string_chunk_new(4096);
	tracks->lanes = lanes_new(catalog, tracks->texts);
	tracks->span = span_of(catalog);
	tracks->now_ns = MAX(tracks->span.start_ns, survey->window.start_ns);
	tracks->devices = g_new0(struct device_state, catalog->devices->len);
	tracks->changed = g_ptr_array_new();
	tracks->ready = g_array_new(false, true, sizeof(struct track_event));
	for (guint i = 0; i < catalog->devices->len; i++) {
		tracks->devices[i].pauses = catalog_device(catalog, i)->pauses;
		await_pause(tracks, &tracks->devices[i]);
	}
	await_detected_steps(tracks);
	mark_loss(tracks, catalog->losses.discarded_events, "events lost");
	mark_loss(tracks, catalog->losses.discarded_packets, "packets lost");
	mark_loss(tracks, catalog->losses.uncounted_gaps, "losses of unknown size");
	mark_loss(tracks, catalog->losses.dropped_records, "records dropped");
	warn(tracks, "clocks", catalog_clocks(catalog));
	mark_loss(tracks, catalog->losses.grouped_names, "names that stand for many");
	return tracks;
}

void tracks_free(struct tracks *tracks)
{
	for (size_t i = 0; i < tracks->ends.count; i++)
		g_free((void *)tracks->ends.entries[i].index);
	g_free(tracks->ends.entries);
	lanes_free(tracks->lanes);
	g_hash_table_unref(tracks->short_names);
	g_hash_table_unref(tracks->short_name_uses);
	step_finder_free(tracks->steps);
	g_free(tracks->open_steps);
	g_string_chunk_free(tracks->texts);
	g_free(tracks->devices);
	g_ptr_array_unref(tracks->changed);
	g_array_unref(tracks->ready);
	g_free(tracks);
}

struct span tracks_span(const struct tracks *tracks)
{
	return tracks->span;
}

/* Comes after all that happens at one time, so that work back to back shows no gap. */
static void show_devices(struct tracks *tracks)
{
	for (guint i = 0; i < tracks->changed->len; i++) {
		struct device_state *device = tracks->changed->pdata[i];
		const char *group =
			lanes_device_group(tracks->lanes, (uint32_t)(device - tracks->devices));
		device->changed = false;
		activity_advance(&device->activity, tracks->now_ns);
		enum activity_state state = activity_state(&device->activity);
		if ((state == ACTIVITY_IDLE || state == ACTIVITY_UNACCOUNTED) && device->untraced)
			state = ACTIVITY_UNTRACED;
		if (device->shown != state) {
			device->shown = state;
			emit(tracks, TRACK_ACTIVITY, group)->activity = device->shown;
		}
		for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
			struct copy_rate *rate = &device->rates[direction];
			if (!rate->changed)
				continue;
			rate->changed = false;
			if (!rate->row) {
				g_autofree char *row =
					g_strjoin(" ", group, direction_labels[direction], NULL);
				rate->row = g_string_chunk_insert_const(tracks->texts, row);
			}
			struct track_event *event = emit(tracks, TRACK_TRANSFER, group);
			event->transfer.row = rate->row;
			event->transfer.direction = direction;
			event->transfer.bytes_per_s = rate->bytes_per_s;
			event->transfer.total_bytes = rate->total_bytes;
		}
	}
	g_ptr_array_set_size(tracks->changed, 0);
}

static void advance(struct tracks *tracks, int64_t time_ns)
{
	if (time_ns > tracks->now_ns) {
		show_devices(tracks);
		tracks->now_ns = time_ns;
	}
}

static void note_change(struct tracks *tracks, struct device_state *device)
{
	if (!device->changed)
		g_ptr_array_add(tracks->changed, device);
	device->changed = true;
}

/* Counts work in as it starts, or out as it ends. */
static void count_work(struct tracks *tracks, const struct pending_end *work, bool starts)
{

	if (work->rate) {
		work->rate->bytes_per_s += starts ? work->bytes_per_s : -work->bytes_per_s;
		work->rate->total_bytes += starts ? 0 : work->bytes;
		work->rate->changed = true;
	}
	struct device_state *device = work->device;
	device->untraced =
		device->untraced &&
		tracks->now_ns <
			g_array_index(device->pauses, struct span, device->pauses_begun - 1).end_ns;
	note_change(tracks, device);
}

static void start_work(struct tracks *tracks, const struct record *record, struct pending_end *work)
{
	int64_t duration_ns = span_ns(record->time);
	work->device = &tracks->devices[record->device];
	activity_add(&work->device->activity, activity_of(record),
		     (struct span){ record->time.start_ns,
				    MIN(record->time.end_ns, tracks->survey->window.end_ns) });
	if (record->type == RECORD_COPY) {

		work->rate = &work->device->rates[record->data.direction];
		work->bytes = record->data.bytes;
		if (duration_ns > 0)
			work->bytes_per_s = (uint64_t)MIN(
				(double)work->bytes * 1e9 / (double)duration_ns, MAX_BYTES_PER_S);
		if (record->time.end_ns > tracks->survey->window.end_ns)
			work->bytes = 0;
	}
	count_work(tracks, work, true);
	if (duration_ns == 0) {
		count_work(tracks, work, false);
		work->device = NULL;
	}
}

static struct open_slice innermost(const struct lane *lane)
{
	if (lane->stack->len == 0)
		return (struct open_slice){ .kind = SLICE_NONE };
	return g_array_index(lane->stack, struct open_slice, lane->stack->len - 1);
}

/* Statistics go by this name, so two kernels never get the same. */
static const char *shorten(struct tracks *tracks, const char *name)
{
	char *kept = g_hash_table_lookup(tracks->short_names, name);
	if (kept)
		return kept;
	g_autofree char *brief = short_name(name);
	g_autoptr(GString) text = g_string_new(*brief ? brief : name);
	if (g_utf8_strlen(text->str, -1) > SHORT_NAME_CHARACTERS) {
		g_string_truncate(text, g_utf8_offset_to_pointer(text->str, SHORT_NAME_CHARACTERS) -
						text->str);
		g_string_append(text, "...");
	}
	kept = g_string_chunk_insert_const(tracks->texts, text->str);
	guint uses = GPOINTER_TO_UINT(g_hash_table_lookup(tracks->short_name_uses, kept)) + 1;
	g_hash_table_insert(tracks->short_name_uses, kept, GUINT_TO_POINTER(uses));
	if (uses > 1) {
		g_string_append_printf(text, " (%u)", uses);
		kept = g_string_chunk_insert_const(tracks->texts, text->str);
	}
	g_hash_table_insert(tracks->short_names, (void *)name, kept);
	return kept;
}

static struct track_event *describe(struct tracks *tracks, enum track_event_type type,
				    const struct lane *lane, const struct record *record)
{
	struct track_event *event = emit(tracks, type, lane->group);
	event->process = record->process;
	event->slice.row = lane->name;
	event->slice.name =
		record_name(record, ordering_catalog(tracks->ordering)->names, tracks->texts);
	struct stacks *stacks = ordering_catalog(tracks->ordering)->stacks;
	event->slice.site = stacks_site_text(stacks, record->stack);
	event->slice.stack = stacks_text(stacks, record->stack);
	event->slice.short_name = record->type == RECORD_KERNEL ? shorten(tracks, event->slice.name)
								: event->slice.name;
	event->slice.id = ++tracks->serial;
	event->slice.kind = slice_kinds_by_class[record->class];
	event->slice.duration_ns = span_ns(record->time);
	event->slice.correlation = record->correlation;
	event->slice.thread = record->thread;
	if (record_has_device(record) && record->type != RECORD_KERNEL)
		event->slice.bytes = record->data.bytes;
	if (record_is(record, RECORD_BUSY) && record->has_call &&
	    record->call.start_ns <= record->time.start_ns &&
	    record->call.start_ns >= tracks->survey->window.start_ns)
		event->slice.issued_ns = record->call.start_ns;
	return event;
}

static void mark(struct tracks *tracks, const struct record *record, enum mark_cause cause)
{
	describe(tracks, TRACK_MARK, lanes_first(tracks->lanes, record), record)->slice.cause =
		cause;
}

static void begin(struct tracks *tracks, const struct record *record)
{
	/* Viewers drop a slice of no length. */
	int64_t end_ns =
		MAX(MIN(record->time.end_ns, tracks->survey->window.end_ns), tracks->now_ns + 1);
	/* A gap shows only in its device's activity, and a pulled copy's slice is its peer's. */
	bool has_slice = record->type != RECORD_GAP && !record_is_pulled(record);
	struct pending_end pending = { has_slice ? lanes_with_room(tracks->lanes, record, end_ns)
						 : NULL };
	if (pending.lane) {
		struct track_event *event = describe(tracks, TRACK_BEGIN, pending.lane, record);
		/* The driver call inside a call that waits is waiting too. */
		if (event->slice.kind == SLICE_CALL &&
		    innermost(pending.lane).kind == SLICE_BLOCKING_CALL)
			event->slice.kind = SLICE_BLOCKING_CALL;
		struct open_slice slice = { end_ns, event->slice.id,
					    (enum slice_kind)event->slice.kind };
		g_array_append_val(pending.lane->stack, slice);
	} else if (has_slice) {
		mark(tracks, record, CAUSE_CROWDED);
	}
	if (record_is(record, RECORD_BUSY | RECORD_BIT(RECORD_GAP)))
		start_work(tracks, record, &pending);
	heap_push(&tracks->ends,
		  (struct heap_entry){ { end_ns, UINT64_MAX - tracks->serial },
				       (size_t)g_memdup2(&pending, sizeof(pending)) });
}

static void end(struct tracks *tracks)
{
	g_autofree struct pending_end *pending = (void *)tracks->ends.entries[0].index;
	advance(tracks, (int64_t)tracks->ends.entries[0].key.major);
	heap_pop(&tracks->ends);
	if (pending->device)
		count_work(tracks, pending, false);
	if (pending->pausing) {
		pending->pausing->untraced = true;
		pending->pausing->pauses_begun++;
		note_change(tracks, pending->pausing);
		await_pause(tracks, pending->pausing);
	}
	if (pending->begins_step)
		emit_step(tracks, pending->process, pending->step, DETECTED_NAME);
	else if (pending->step && pending->step == tracks->open_steps[pending->process])
		emit_step(tracks, pending->process, 0, NAME_UNNAMED);
	if (!pending->lane)
		return;
	struct open_slice slice = innermost(pending->lane);
	g_array_set_size(pending->lane->stack, pending->lane->stack->len - 1);
	struct track_event *event = emit(tracks, TRACK_END, pending->lane->group);
	event->slice.row = pending->lane->name;
	event->slice.id = slice.id;
	event->slice.kind = slice.kind;
	event->slice.resumes = innermost(pending->lane).kind;
}

static void draw(struct tracks *tracks, const struct record *record)
{
	if (record->type == RECORD_COLLECTIVE ||
	    (record->type != RECORD_MARK && record->class == CLASS_NONE &&
	     !record_is_unaccounted(record)))
		return;
	struct span window = tracks->survey->window;
	if (record->time.start_ns >= window.end_ns)
		return;
	advance(tracks, record->time.start_ns);
	/* Steps before the window are counted too, so that the numbers are the report's. */
	if (record->type == RECORD_RANGE && tracks->survey->loops->pdata[record->process]) {
		tracks->range = record;
		step_finder_add(tracks->steps, &(struct sample){ record, record->time, true });
	}
	if (record->time.start_ns < window.start_ns && record->time.end_ns <= window.start_ns)
		return;
	if (record->untimed && record_is_pulled(record))
		return;
	if (record->untimed)
		mark(tracks, record, CAUSE_UNTIMED);
	else if (record->type == RECORD_MARK)
		mark(tracks, record, CAUSE_INSTANT);
	else
		begin(tracks, record);
}

/* Takes the next end or record. False when there is none, or on failure. */
static bool take_next(struct tracks *tracks, GError **error)
{
	if (!tracks->ahead && !tracks->exhausted) {
		GError *failure = NULL;
		tracks->ahead = ordering_next(tracks->ordering, &failure);
		tracks->exhausted = !tracks->ahead;
		if (failure) {
			g_propagate_error(error, failure);
			return false;
		}
	}
	if (tracks->ends.count > 0 &&
	    (!tracks->ahead ||
	     (int64_t)tracks->ends.entries[0].key.major <= tracks->ahead->time.start_ns))
		end(tracks);
	else if (tracks->ahead)
		draw(tracks, g_steal_pointer(&tracks->ahead));
	else if (tracks->changed->len > 0)
		show_devices(tracks);
	else
		return false;
	return true;
}

const struct track_event *tracks_next(struct tracks *tracks, GError **error)
{
	while (tracks->taken == tracks->ready->len) {
		g_array_set_size(tracks->ready, 0);
		tracks->taken = 0;
		if (!take_next(tracks, error))
			return NULL;
	}
	return &g_array_index(tracks->ready, struct track_event, tracks->taken++);
}
