#include "plugin/babeltrace2/retime/backlog.h"

#include <string.h>

#include "analysis/base/capped.h"
#include "analysis/sort/sorter.h"
#include "tracepoints/events/names.h"

/* More of a text than any analysis reads. */
#define KEPT_BYTES (2 * NAME_MAX_BYTES)
/* Names that are new after this many bytes of them wait on a tape, once for each event. */
#define TEXTS_IN_MEMORY_BYTES (512 << 10)

struct backlog {
	struct sorter *sorter;
	GHashTable *texts; /* an owned set, so that an event on disk can keep its pointers */
	size_t text_bytes;
	struct spill_file *spill;
	GError *spill_file_error;
	char name[KEPT_BYTES + sizeof(NAME_CUT_MARK)]; /* the latest from the tape */
	bool has_bases;
	struct span span;
	struct event_schema schemas[EVENT_TYPE_COUNT]; /* those of instants own their fields */
};

static const struct field_schema *with_start(const struct field_schema *fields)
{
	const struct field_schema start = { "start_ns", FIELD_UNSIGNED,
					    offsetof(struct event, start_ns), NULL };
	GArray *all = g_array_new(true, true, sizeof(start));
	for (; fields->name; fields++)
		g_array_append_vals(all, fields, 1);
	g_array_append_vals(all, &start, 1);
	return (void *)g_array_free(all, false);
}

struct backlog *backlog_new(size_t memory_bytes)
{
	struct backlog *backlog = g_new0(struct backlog, 1);
	backlog->sorter = sorter_new(sizeof(struct held_event), memory_bytes);
	backlog->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	backlog->spill = spill_file_new(sorter_store(backlog->sorter), &backlog->spill_file_error);
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
		backlog->schemas[type] = event_schemas[type];
		if (event_schemas[type].instant)
			backlog->schemas[type].fields = with_start(event_schemas[type].fields);
	}
	return backlog;
}

void backlog_free(struct backlog *backlog)
{
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++)
		if (event_schemas[type].instant)
			g_free((void *)backlog->schemas[type].fields);
	sorter_free(backlog->sorter);
	g_hash_table_unref(backlog->texts);
	spill_file_free(backlog->spill);
	g_clear_error(&backlog->spill_file_error);
	g_free(backlog);
}

const struct event_schema *backlog_schema(const struct backlog *backlog, enum event_type type)
{
	return &backlog->schemas[type];
}

static int64_t shifted(int64_t time_ns, int64_t by_ns)
{
	if (__builtin_add_overflow(time_ns, by_ns, &time_ns))
		return by_ns > 0 ? INT64_MAX : INT64_MIN;
	return time_ns;
}

static void hold(struct sorter *sorter, const struct held_event *held)
{
	/* Flipping the sign bit keeps the order of signed numbers. */
	sorter_add(sorter, (struct sort_key){ (uint64_t)held->time_ns ^ UINT64_C(1) << 63 }, held);
}

static void keep(struct backlog *backlog, struct held_event *held, const char **text)
{
	g_autofree char *cut = NULL;
	if (strnlen(*text, KEPT_BYTES + 1) > KEPT_BYTES)
		*text = cut = g_strdup_printf("%.*s" NAME_CUT_MARK, KEPT_BYTES, *text);
	char *kept = g_hash_table_lookup(backlog->texts, *text);
	if (!kept && text == &held->event.name && backlog->text_bytes > TEXTS_IN_MEMORY_BYTES) {
		held->name.start = spill_file_length(backlog->spill);
		spill_file_write(backlog->spill, *text, strlen(*text) + 1);
		held->name.end = spill_file_length(backlog->spill);
		kept = backlog->name;
	} else if (!kept) {
		kept = g_strdup(*text);
		g_hash_table_add(backlog->texts, kept);
		backlog->text_bytes += strlen(kept);
	}
	*text = kept;
}

static bool check(const struct backlog *backlog, GError **error)
{
	if (backlog->spill_file_error)
		g_propagate_error(error, g_error_copy(backlog->spill_file_error));
	return !backlog->spill_file_error && sorter_check(backlog->sorter, error);
}

bool backlog_add(struct backlog *backlog, const struct event *event, int64_t delivered_ns,
		 uint32_t origin, GError **error)
{
	struct held_event held = {
		*event, delivered_ns, { 0 }, origin, event->start_ns || event->end_ns
	};
	if (held.timed)
		held.time_ns = shifted(capped(event->start_ns), event->clock_offset_ns);
	/* An empty text cannot be written, and its stand-in must mean what it meant. */
	if (!event->name && event->type != EVENT_THREAD && event->type != EVENT_DEVICE)
		held.event.name = NAME_UNNAMED;
	for (const struct field_schema *field = event_schemas[event->type].fields; field->name;
	     field++) {
		const char **text = G_STRUCT_MEMBER_P(&held.event, field->offset);
		if (field->type == FIELD_TEXT && *text)
			keep(backlog, &held, text);
	}
	backlog->has_bases |= event->type == EVENT_TIME_BASE && event->time_base.base_ns != 0;
	hold(backlog->sorter, &held);
	return check(backlog, error);
}

bool backlog_finish(struct backlog *backlog, struct catalog *catalog, struct span span,
		    GError **error)
{
	backlog->span = span.end_ns > 0 ? span : (struct span){ INT64_MIN, INT64_MAX };
	spill_file_finish(backlog->spill);
	if (!backlog->has_bases)
		return true;
	g_autoptr(Sorter) unshifted = backlog->sorter;
	backlog->sorter = sorter_new_beside(unshifted);
	for (struct held_event *held; (held = sorter_next(unshifted));) {
		if (held->timed)
			held->time_ns = shifted(
				held->time_ns,
				catalog_get_or_add_process(catalog, held->event.process)->base_ns);
		hold(backlog->sorter, held);
	}
	return sorter_check(unshifted, error);
}

const struct held_event *backlog_next(struct backlog *backlog, GError **error)
{
	struct held_event *held = sorter_next(backlog->sorter);
	if (!held || !spill_file_take(backlog->spill, held->name, backlog->name)) {
		check(backlog, error);
		return NULL;
	}
	held->time_ns = CLAMP(held->time_ns, backlog->span.start_ns, backlog->span.end_ns);
	return held;
}
