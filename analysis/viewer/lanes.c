#include "analysis/viewer/lanes.h"

#include <stdio.h>
#include <string.h>

#include "tracepoints/events/names.h"

enum track_type {
	TRACK_OF_THREAD,
	TRACK_OF_STREAM,
	TRACK_OF_MIGRATIONS,
	TRACK_OF_FAULTS,
};

struct track_key {
	uint32_t type, process, device, number;
};

struct track {
	struct track_key key;
	GPtrArray *lanes; /* struct lane *, owned; at least one */
};

struct lanes {
	const struct catalog *catalog; /* weak */
	GHashTable *by_key;	       /* set of struct track *, owned */
	GStringChunk *texts;	       /* weak */
	GString *scratch;
	const char **device_groups;
};

static guint track_hash(const void *key)
{
	return (guint)name_hash(key, sizeof(struct track_key));
}

static gboolean track_equal(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct track_key)) == 0;
}

static void lane_free(void *lane)
{
	g_array_unref(((struct lane *)lane)->stack);
	g_free(lane);
}

static void track_free(void *track)
{
	g_ptr_array_unref(((struct track *)track)->lanes);
	g_free(track);
}

/* A viewer shows a label on one line. */
static const char *keep_label(struct lanes *lanes, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autoptr(GString) label = g_string_new(NULL);
	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		bool blank = g_unichar_iscntrl(character) || g_unichar_isspace(character);
		g_string_append_unichar(label, blank ? ' ' : character);
	}
	return g_string_chunk_insert_const(lanes->texts, label->str);
}

struct lanes *lanes_new(const struct catalog *catalog, GStringChunk *texts)
{
	struct lanes *lanes = g_new0(struct lanes, 1);
	lanes->catalog = catalog;
	lanes->by_key = g_hash_table_new_full(track_hash, track_equal, track_free, NULL);
	lanes->texts = texts;
	lanes->scratch = g_string_new(NULL);
	lanes->device_groups = g_new(const char *, catalog->devices->len);
	for (guint i = 0; i < catalog->devices->len; i++)
		lanes->device_groups[i] = keep_label(lanes, catalog_device(catalog, i)->label);

	return lanes;
}

void lanes_free(struct lanes *lanes)
{
	g_hash_table_unref(lanes->by_key);

	g_string_free(lanes->scratch, true);
	g_free(lanes->device_groups);

	g_free(lanes);
}

const char *lanes_device_group(struct lanes *lanes, uint32_t device)
{
	return lanes->device_groups[device];
}

const char *lanes_process_group(struct lanes *lanes, uint32_t process)
{
	return keep_label(lanes, catalog_process(lanes->catalog, process)->label);
}

static struct track_key key_of(const struct record *record)
{
	if (record_is(record, RECORD_BUSY))
		return (struct track_key){ TRACK_OF_STREAM, record->process, record->device,
					   record->stream };
	if (record->type == RECORD_MIGRATION)
		return (struct track_key){ TRACK_OF_MIGRATIONS, record->process, record->device };
	if (record->type == RECORD_FAULT)
		return (struct track_key){ TRACK_OF_FAULTS, record->process, record->device };
	return (struct track_key){ TRACK_OF_THREAD, record->process, .number = record->thread };
}

static struct lane *add_lane(struct lanes *lanes, struct track *track)
{
	static const char *const words[] = { "thread", "stream", "migrations", "page faults" };
	const struct process *process = catalog_process(lanes->catalog, track->key.process);
	GString *name = g_string_assign(lanes->scratch, words[track->key.type]);
	/* Trace Compass sorts rows as text, so the ids of streams are made equally wide. */
	int width = track->key.type == TRACK_OF_STREAM
			    ? snprintf(NULL, 0, "%u", lanes->catalog->highest_stream)
			    : 0;
	if (track->key.type == TRACK_OF_THREAD || track->key.type == TRACK_OF_STREAM)
		g_string_append_printf(name, " %*u", width, track->key.number);

	struct lane *lane = g_new(struct lane, 1);
	if (track->key.type == TRACK_OF_THREAD) {
		const char *thread =
			g_hash_table_lookup(process->threads, GUINT_TO_POINTER(track->key.number));
		if (thread)
			g_string_append_printf(name, " (%s)", thread);
		lane->group = lanes_process_group(lanes, process->index);
	} else {
		if (catalog_device(lanes->catalog, track->key.device)->users > 1)
			g_string_append_printf(name, " of %s", process->label);
		lane->group = lanes->device_groups[track->key.device];
	}
	if (track->lanes->len > 0)
		g_string_append_printf(name, ", lane %u", track->lanes->len + 1);
	lane->name = keep_label(lanes, name->str);
	lane->stack = g_array_new(false, false, sizeof(struct open_slice));
	g_ptr_array_add(track->lanes, lane);
	return lane;
}

static struct track *track_of(struct lanes *lanes, const struct record *record)
{
	struct track_key key = key_of(record);
	struct track *track = g_hash_table_lookup(lanes->by_key, &key);
	if (!track) {
		track = g_new(struct track, 1);
		*track = (struct track){ key, g_ptr_array_new_with_free_func(lane_free) };
		g_hash_table_add(lanes->by_key, track);
		add_lane(lanes, track);
	}
	return track;
}

struct lane *lanes_first(struct lanes *lanes, const struct record *record)
{
	return track_of(lanes, record)->lanes->pdata[0];
}

struct lane *lanes_with_room(struct lanes *lanes, const struct record *record, int64_t end_ns)
{
	struct track *track = track_of(lanes, record);
	for (guint i = 0; i < track->lanes->len; i++) {
		struct lane *lane = track->lanes->pdata[i];
		guint depth = lane->stack->len;
		if (depth == 0)
			return lane;
		/* A kernel that runs during another is no part of it, so only a thread's nest. */
		if (track->key.type == TRACK_OF_THREAD && depth < TRACKS_MAX_DEPTH &&
		    end_ns <= g_array_index(lane->stack, struct open_slice, depth - 1).end_ns)
			return lane;
	}
	return track->lanes->len < TRACKS_MAX_LANES ? add_lane(lanes, track) : NULL;
}
