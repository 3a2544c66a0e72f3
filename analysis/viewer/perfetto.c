#include "analysis/viewer/perfetto.h"

#include "analysis/sort/sorter.h"
#include "analysis/viewer/protobuf.h"

/* Field numbers and values from Perfetto's protos/perfetto/trace/. */
enum {
	TRACE_PACKET = 1,

	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,
	SEQUENCE_STATE_CLEARED = 1,
	SEQUENCE_NEEDS_STATE = 2,

	DESCRIPTOR_UUID = 1,
	DESCRIPTOR_NAME = 2,
	DESCRIPTOR_PARENT_UUID = 5,
	DESCRIPTOR_COUNTER = 8,

	ITEM_CATEGORY_IDS = 3,
	ITEM_ANNOTATIONS = 4,
	ITEM_TYPE = 9,
	ITEM_NAME_ID = 10,
	ITEM_TRACK_UUID = 11,
	ITEM_COUNTER_VALUE = 44,
	ITEM_FLOW_IDS = 47,
	ITEM_TERMINATING_FLOW_IDS = 48,
	TYPE_SLICE_BEGIN = 1,
	TYPE_SLICE_END = 2,
	TYPE_INSTANT = 3,
	TYPE_COUNTER = 4,

	ANNOTATION_NAME_ID = 1,
	ANNOTATION_UINT = 3,
	ANNOTATION_DOUBLE = 5,
	ANNOTATION_TEXT_ID = 17,

	INTERNED_ID = 1,
	INTERNED_TEXT = 2,
};

/* Each is also its field in InternedData. */
enum dictionary {
	DICTIONARY_CATEGORIES = 1,
	DICTIONARY_NAMES = 2,
	DICTIONARY_ANNOTATIONS = 3,
	DICTIONARY_ANNOTATION_TEXTS = 29,
	DICTIONARY_END,
};

/* An arrow from a call to one of its GPU operations. Perfetto calls it a flow. */
struct arrow {
	uint64_t issued_ns, thread, id;
	uint64_t correlation; /* 0 for a prefetch */
};

struct writer {
	FILE *out;
	GString *packet, *item, *interned, *scratch;
	GHashTable *dictionaries[DICTIONARY_END]; /* address of a text -> its id */
	GHashTable *uuids;			  /* "group" or "group\nname", owned -> uuid */
	GHashTable *busy;      /* groups whose activity track has an open slice */
	struct sorter *arrows; /* by the time of their call */
	const struct arrow *next_arrow;
	GArray *due; /* struct arrow: of the calls that begin now */
};

static void write_packet(struct writer *writer, unsigned field, const GString *content,
			 int64_t time_ns, unsigned flags)
{
	GString *packet = g_string_truncate(writer->packet, 0);
	size_t start = protobuf_open(packet, TRACE_PACKET);
	protobuf_number(packet, PACKET_SEQUENCE_ID, 1);
	if (flags)
		protobuf_number(packet, PACKET_SEQUENCE_FLAGS, flags);
	if (field == PACKET_TRACK_EVENT)
		protobuf_number(packet, PACKET_TIMESTAMP, time_ns);
	size_t nested = protobuf_open(packet, field);
	g_string_append_len(packet, content->str, (gssize)content->len);
	protobuf_close(packet, nested);
	protobuf_close(packet, start);
	fwrite(packet->str, 1, packet->len, writer->out);
}

static uint64_t intern(struct writer *writer, enum dictionary dictionary, const char *text)
{
	GHashTable *ids = writer->dictionaries[dictionary];
	size_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(ids, text));
	if (id)
		return id;
	id = g_hash_table_size(ids) + 1;
	g_hash_table_insert(ids, (void *)text, GSIZE_TO_POINTER(id));
	GString *data = g_string_truncate(writer->interned, 0);
	size_t start = protobuf_open(data, dictionary);
	protobuf_number(data, INTERNED_ID, id);
	protobuf_text(data, INTERNED_TEXT, text);
	protobuf_close(data, start);
	write_packet(writer, PACKET_INTERNED_DATA, data, 0, SEQUENCE_NEEDS_STATE);
	return id;
}

/* The uuid of a track, which is described when it is new. */
static uint64_t track(struct writer *writer, const char *key, uint64_t parent, const char *name,
		      bool is_counter)
{
	size_t uuid = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->uuids, key));
	if (uuid)
		return uuid;
	uuid = g_hash_table_size(writer->uuids) + 1;
	g_hash_table_insert(writer->uuids, g_strdup(key), GSIZE_TO_POINTER(uuid));
	g_autoptr(GString) descriptor = g_string_new(NULL);
	protobuf_number(descriptor, DESCRIPTOR_UUID, uuid);
	protobuf_text(descriptor, DESCRIPTOR_NAME, name);
	if (parent)
		protobuf_number(descriptor, DESCRIPTOR_PARENT_UUID, parent);
	if (is_counter)
		protobuf_close(descriptor, protobuf_open(descriptor, DESCRIPTOR_COUNTER));
	write_packet(writer, PACKET_TRACK_DESCRIPTOR, descriptor, 0, 0);
	return uuid;
}

static GString *start_item(struct writer *writer, unsigned type, const char *group, const char *row)
{
	uint64_t parent = track(writer, group, 0, group, false);
	GString *key = g_string_assign(writer->scratch, group);
	g_string_append(g_string_append_c(key, '\n'), row);
	GString *item = g_string_truncate(writer->item, 0);
	protobuf_number(item, ITEM_TYPE, type);
	protobuf_number(item, ITEM_TRACK_UUID,
			track(writer, key->str, parent, row, type == TYPE_COUNTER));
	return item;
}

static void finish_item(struct writer *writer, const struct track_event *event)
{
	write_packet(writer, PACKET_TRACK_EVENT, writer->item, event->time_ns,
		     SEQUENCE_NEEDS_STATE);
}

static size_t open_annotation(struct writer *writer, const char *name)
{
	size_t start = protobuf_open(writer->item, ITEM_ANNOTATIONS);
	protobuf_number(writer->item, ANNOTATION_NAME_ID,
			intern(writer, DICTIONARY_ANNOTATIONS, name));
	return start;
}

/* 0 stands for unknown, and is left out. */
static void annotate(struct writer *writer, const char *name, uint64_t value)
{
	if (value == 0)
		return;
	size_t start = open_annotation(writer, name);
	protobuf_number(writer->item, ANNOTATION_UINT, value);
	protobuf_close(writer->item, start);
}

static void annotate_text(struct writer *writer, const char *name, const char *text)
{
	if (!text)
		return;
	size_t start = open_annotation(writer, name);
	protobuf_number(writer->item, ANNOTATION_TEXT_ID,
			intern(writer, DICTIONARY_ANNOTATION_TEXTS, text));
	protobuf_close(writer->item, start);
}

static uint64_t thread_of(const struct track_event *event)
{
	return (uint64_t)event->process << 32 | event->slice.thread;
}

static bool has_arrow(const struct track_event *event)
{
	return (event->type == TRACK_BEGIN || event->type == TRACK_MARK) &&
	       event->slice.issued_ns && event->slice.cause != CAUSE_UNTIMED;
}

static void start_arrows(struct writer *writer, const struct track_event *call)
{
	GArray *due = writer->due;
	if (due->len > 0 &&
	    g_array_index(due, struct arrow, 0).issued_ns != (uint64_t)call->time_ns)
		g_array_set_size(due, 0);
	for (; writer->next_arrow && writer->next_arrow->issued_ns <= (uint64_t)call->time_ns;
	     writer->next_arrow = sorter_next(writer->arrows))
		if (writer->next_arrow->issued_ns == (uint64_t)call->time_ns)
			g_array_append_vals(due, writer->next_arrow, 1);
	for (guint i = due->len; i-- > 0;) {
		const struct arrow *arrow = &g_array_index(due, struct arrow, i);
		if (arrow->thread == thread_of(call) &&
		    (!arrow->correlation || arrow->correlation == call->slice.correlation)) {
			protobuf_fixed64(writer->item, ITEM_FLOW_IDS, arrow->id);
			g_array_remove_index_fast(due, i);
		}
	}
}

static void write_slice(struct writer *writer, const struct track_event *event)
{
	bool mark = event->type == TRACK_MARK;
	GString *item = start_item(writer, mark ? TYPE_INSTANT : TYPE_SLICE_BEGIN, event->group,
				   event->slice.row);
	protobuf_number(item, ITEM_NAME_ID, intern(writer, DICTIONARY_NAMES, event->slice.name));
	const char *category =
		mark ? mark_cause_labels[event->slice.cause] : slice_kind_labels[event->slice.kind];
	protobuf_number(item, ITEM_CATEGORY_IDS, intern(writer, DICTIONARY_CATEGORIES, category));
	annotate(writer, "correlation", event->slice.correlation);
	annotate(writer, "bytes", event->slice.bytes);
	annotate_text(writer, "site", event->slice.site);
	annotate_text(writer, "stack", event->slice.stack);
	if (mark)
		annotate(writer, "duration_ns", event->slice.duration_ns);
	if (event->slice.bytes && event->slice.duration_ns) {
		size_t start = open_annotation(writer, "gb_per_s");
		protobuf_double(item, ANNOTATION_DOUBLE,
				(double)event->slice.bytes / (double)event->slice.duration_ns);
		protobuf_close(item, start);
	}
	if (has_arrow(event))
		protobuf_fixed64(item, ITEM_TERMINATING_FLOW_IDS, event->slice.id);
	else if (event->slice.kind == SLICE_CALL || event->slice.kind == SLICE_BLOCKING_CALL)
		start_arrows(writer, event);
	finish_item(writer, event);
}

static void write_activity(struct writer *writer, const struct track_event *event)
{
	if (g_hash_table_remove(writer->busy, event->group)) {
		start_item(writer, TYPE_SLICE_END, event->group, "activity");
		finish_item(writer, event);
	}
	if (event->activity == ACTIVITY_IDLE)
		return;
	g_hash_table_add(writer->busy, (void *)event->group);
	protobuf_number(start_item(writer, TYPE_SLICE_BEGIN, event->group, "activity"),
			ITEM_NAME_ID,
			intern(writer, DICTIONARY_NAMES, activity_labels[event->activity]));
	finish_item(writer, event);
}

static void write_bandwidth(struct writer *writer, const struct track_event *event)
{
	g_autofree char *name = g_strconcat(event->transfer.row, " (GB/s)", NULL);
	protobuf_double(start_item(writer, TYPE_COUNTER, event->group, name), ITEM_COUNTER_VALUE,
			(double)event->transfer.bytes_per_s / 1e9);
	finish_item(writer, event);
}

static void write_event(struct writer *writer, const struct track_event *event)
{
	switch (event->type) {
	case TRACK_END:
		start_item(writer, TYPE_SLICE_END, event->group, event->slice.row);
		finish_item(writer, event);
		break;
	case TRACK_ACTIVITY:
		write_activity(writer, event);
		break;
	case TRACK_TRANSFER:
		write_bandwidth(writer, event);
		break;
	case TRACK_STEP: /* Perfetto shows its range, with all that lies in it. */
		break;
	default:
		write_slice(writer, event);
	}
}

/* False if it was interrupted. */
static bool write_all(struct sorter *events, struct sorter *arrows, struct progress *progress,
		      FILE *out)
{
	g_autoptr(GString) packet = g_string_new(NULL);
	g_autoptr(GString) item = g_string_new(NULL);
	g_autoptr(GString) interned = g_string_new(NULL);
	g_autoptr(GString) scratch = g_string_new(NULL);
	g_autoptr(GHashTable) uuids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) busy = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) due = g_array_new(false, false, sizeof(struct arrow));
	struct writer writer = { out,	   packet, item, interned, scratch,
				 { NULL }, uuids,  busy, arrows,   sorter_next(arrows),
				 due };
	for (size_t i = 0; i < DICTIONARY_END; i++)
		writer.dictionaries[i] = g_hash_table_new(NULL, NULL);

	write_packet(&writer, PACKET_INTERNED_DATA, interned, 0, SEQUENCE_STATE_CLEARED);
	progress_begin(progress, "writing", sorter_count(events), NULL);
	bool going = true;
	for (const struct track_event *event;
	     going && !ferror(out) && (event = sorter_next(events));) {
		write_event(&writer, event);
		going = progress_advance(progress);
	}
	progress_clear(progress);

	for (size_t i = 0; i < DICTIONARY_END; i++)
		g_hash_table_unref(writer.dictionaries[i]);
	return going;
}

bool perfetto_write(struct tracks *tracks, struct progress *progress, size_t memory_bytes,
		    FILE *out, GError **error)
{
	/* A call lists its arrows, which only later events reveal, so all events wait in a queue.
	 */
	g_autoptr(Sorter) events = sorter_new(sizeof(struct track_event), memory_bytes / 4 * 3);
	g_autoptr(Sorter) arrows = sorter_new(sizeof(struct arrow), memory_bytes / 4);
	GError *failure = NULL;
	for (const struct track_event *event; (event = tracks_next(tracks, &failure));) {
		sorter_add(events, (struct sort_key){ 0 }, event);
		if (has_arrow(event))
			sorter_add(arrows, (struct sort_key){ event->slice.issued_ns },
				   &(struct arrow){ event->slice.issued_ns, thread_of(event),
						    event->slice.id, event->slice.correlation });
	}
	if (failure) {
		g_propagate_error(error, failure);
		return false;
	}
	if (!write_all(events, arrows, progress, out))
		return progress_fail(error);
	return sorter_check(events, error) && sorter_check(arrows, error);
}
