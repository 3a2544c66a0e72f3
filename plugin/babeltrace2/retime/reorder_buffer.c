#include "plugin/babeltrace2/retime/reorder_buffer.h"

#include <string.h>

#include "analysis/base/capped.h"
#include "analysis/sort/sorter.h"
#include "tracepoints/events/names.h"

/* Longer texts are cut. No analysis reads this far. */
#define MAX_TEXT_BYTES (2 * NAME_MAX_BYTES)
/* Past this many bytes of texts, each event with a new name puts it in the spill file. */
#define TEXTS_IN_MEMORY_BYTES (512 << 10)

struct reorder_buffer {
	struct sorter *sorter;
	GHashTable *texts; /* an owned set, so that pointers in spilled events stay valid */
	size_t text_bytes;
	struct spill_file *spill;
	GError *spill_error;
	char name[MAX_TEXT_BYTES + sizeof(NAME_CUT_MARK)]; /* read last from `spill` */
	bool has_time_bases;
	struct span span;
	struct event_schema schemas[EVENT_TYPE_COUNT]; /* an instant's `fields` are owned */
};

static const struct field_schema *with_start_field(const struct field_schema *fields)
{
	const struct field_schema start = { "start_ns", FIELD_UNSIGNED,
					    offsetof(struct event, start_ns), NULL };
	GArray *all = g_array_new(true, true, sizeof(start));
	for (; fields->name; fields++)
		g_array_append_vals(all, fields, 1);
	g_array_append_vals(all, &start, 1);
	return (void *)g_array_free(all, false);
}

struct reorder_buffer *reorder_buffer_new(size_t memory_bytes)
{
	struct reorder_buffer *buffer = g_new0(struct reorder_buffer, 1);
	buffer->sorter = sorter_new(sizeof(struct buffered_event), memory_bytes);
	buffer->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	buffer->spill = spill_file_new(sorter_store(buffer->sorter), &buffer->spill_error);
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
		buffer->schemas[type] = event_schemas[type];
		if (event_schemas[type].instant)
			buffer->schemas[type].fields = with_start_field(event_schemas[type].fields);
	}
	return buffer;
}

void reorder_buffer_free(struct reorder_buffer *buffer)
{
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++)
		if (event_schemas[type].instant)
			g_free((void *)buffer->schemas[type].fields);
	sorter_free(buffer->sorter);
	g_hash_table_unref(buffer->texts);
	spill_file_free(buffer->spill);
	g_clear_error(&buffer->spill_error);
	g_free(buffer);
}

const struct event_schema *reorder_buffer_schema(const struct reorder_buffer *buffer,
						 enum event_type type)
{
	return &buffer->schemas[type];
}

static int64_t saturating_add(int64_t time_ns, int64_t by_ns)
{
	if (__builtin_add_overflow(time_ns, by_ns, &time_ns))
		return by_ns > 0 ? INT64_MAX : INT64_MIN;
	return time_ns;
}

static void add_to_sorter(struct sorter *sorter, const struct buffered_event *buffered)
{
	/* Flipping the sign bit keeps the order of signed numbers. */
	sorter_add(sorter, (struct sort_key){ (uint64_t)buffered->time_ns ^ UINT64_C(1) << 63 },
		   buffered);
}

static void intern_text(struct reorder_buffer *buffer, struct buffered_event *buffered,
			const char **text)
{
	g_autofree char *cut = NULL;
	if (strnlen(*text, MAX_TEXT_BYTES + 1) > MAX_TEXT_BYTES)
		*text = cut = g_strdup_printf("%.*s" NAME_CUT_MARK, MAX_TEXT_BYTES, *text);
	char *interned = g_hash_table_lookup(buffer->texts, *text);
	if (!interned && text == &buffered->event.name &&
	    buffer->text_bytes > TEXTS_IN_MEMORY_BYTES) {
		buffered->name.start = spill_file_length(buffer->spill);
		spill_file_write(buffer->spill, *text, strlen(*text) + 1);
		buffered->name.end = spill_file_length(buffer->spill);
		interned = buffer->name;
	} else if (!interned) {
		interned = g_strdup(*text);
		g_hash_table_add(buffer->texts, interned);
		buffer->text_bytes += strlen(interned);
	}
	*text = interned;
}

static bool check(const struct reorder_buffer *buffer, GError **error)
{
	if (buffer->spill_error)
		g_propagate_error(error, g_error_copy(buffer->spill_error));
	return !buffer->spill_error && sorter_check(buffer->sorter, error);
}

bool reorder_buffer_add(struct reorder_buffer *buffer, const struct event *event,
			int64_t delivered_ns, uint32_t origin, GError **error)
{
	struct buffered_event buffered = {
		*event, delivered_ns, { 0 }, origin, event->start_ns || event->end_ns
	};
	if (buffered.timed)
		buffered.time_ns = saturating_add(capped(event->start_ns), event->clock_offset_ns);
	/* An empty text cannot be written, so use the placeholder that means the same. */
	if (!event->name && event->type != EVENT_THREAD && event->type != EVENT_DEVICE)
		buffered.event.name = NAME_UNNAMED;
	for (const struct field_schema *field = event_schemas[event->type].fields; field->name;
	     field++) {
		const char **text = G_STRUCT_MEMBER_P(&buffered.event, field->offset);
		if (field->type == FIELD_TEXT && *text)
			intern_text(buffer, &buffered, text);
	}
	buffer->has_time_bases |= event->type == EVENT_TIME_BASE && event->base_ns != 0;
	add_to_sorter(buffer->sorter, &buffered);
	return check(buffer, error);
}

bool reorder_buffer_finish(struct reorder_buffer *buffer, struct catalog *catalog, struct span span,
			   GError **error)
{
	buffer->span = span.end_ns > 0 ? span : (struct span){ INT64_MIN, INT64_MAX };
	spill_file_finish(buffer->spill);
	if (!buffer->has_time_bases)
		return true;
	g_autoptr(Sorter) unshifted = buffer->sorter;
	buffer->sorter = sorter_new_beside(unshifted, sizeof(struct buffered_event));
	for (struct buffered_event *buffered; (buffered = sorter_next(unshifted));) {
		if (buffered->timed)
			buffered->time_ns = saturating_add(
				buffered->time_ns,
				catalog_get_or_add_process(catalog, buffered->event.process)
					->base_ns);
		add_to_sorter(buffer->sorter, buffered);
	}
	return sorter_check(unshifted, error);
}

const struct buffered_event *reorder_buffer_next(struct reorder_buffer *buffer, GError **error)
{
	struct buffered_event *buffered = sorter_next(buffer->sorter);
	if (!buffered || !spill_file_take(buffer->spill, buffered->name, buffer->name)) {
		check(buffer, error);
		return NULL;
	}
	buffered->time_ns = CLAMP(buffered->time_ns, buffer->span.start_ns, buffer->span.end_ns);
	return buffered;
}
