#include "plugin/babeltrace2/import/files.h"

#include <string.h>

#include "plugin/babeltrace2/event_schema.h"
#include "tracepoints/events/names.h"

/* A file's fingerprint, which keeps its processes apart from others, hashes its first events. */
#define FINGERPRINT_EVENTS 64

/* A file that has been read. */
struct original {
	const char *path; /* weak */
	uint64_t process; /* of its first event */
	uint64_t digest;  /* 0 until another file starts as it does */
};

struct files {
	const struct reader_class *class;
	const char *const *paths; /* weak: the current file, then the rest */
	GHashTable *originals;	  /* fingerprint -> struct original *, owned */
	uint64_t fingerprint;
	struct batch *batch; /* NULL between files */
	void *reader;	     /* NULL once the batch has the last events of the file */
	guint next;	     /* index into the batch */
};

struct files *files_new(const struct reader_class *class, const char *const *paths)
{
	struct files *files = g_new(struct files, 1);
	*files = (struct files){ class, paths, g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	return files;
}

void files_free(struct files *files)
{
	g_clear_pointer(&files->reader, files->class->close);
	g_clear_pointer(&files->batch, batch_free);
	g_hash_table_unref(files->originals);
	g_free(files);
}

/* Combines hashes. For a given `a`, different values of `b` never collide. */
static uint64_t mix(uint64_t a, uint64_t b)
{
	a *= UINT64_C(0x9e3779b97f4a7c15);
	return (a ^ a >> 32) + b;
}

static uint64_t fingerprint_of(const GArray *events)
{
	uint64_t fingerprint = 1;
	for (guint i = 0; i < MIN(events->len, FINGERPRINT_EVENTS); i++) {
		const struct event *event = &g_array_index(events, struct event, i);
		fingerprint =
			mix(mix(mix(fingerprint, event->start_ns), event->end_ns), event->thread);
	}
	return fingerprint;
}

static uint64_t mix_event(uint64_t digest, const struct event *event)
{
	digest = mix(digest, event->type);
	for (const struct field_schema *field = event_schemas[event->type].fields; field->name;
	     field++) {
		const char *text =
			field->type == FIELD_TEXT
				? G_STRUCT_MEMBER(const char *, event, field->offset) ?: ""
				: NULL;
		digest = mix(digest, text ? name_hash(text, strlen(text))
					  : G_STRUCT_MEMBER(uint64_t, event, field->offset));
	}
	return digest;
}

/* A hash of all that a file says, however it is packed or indented. It is never 0. */
static uint64_t digest_of(const struct reader_class *class, const char *path, GError **error)
{
	struct batch *batch = batch_new();
	void *reader = class->open(path, batch, error);
	uint64_t digest = 1;
	for (bool more = reader != NULL; more; batch_clear(batch)) {
		more = class->read(reader, error);
		for (guint i = 0; i < batch->events->len; i++)
			digest = mix_event(digest, &g_array_index(batch->events, struct event, i));
	}
	g_clear_pointer(&reader, class->close);
	batch_free(batch);
	return digest | 1;
}

/* Replaces the events of the current file by a notice that it is a copy. */
static void leave_out(struct files *files, const struct original *original)
{
	g_autofree char *copy = g_path_get_basename(*files->paths);
	g_autofree char *name = g_path_get_basename(original->path);
	g_clear_pointer(&files->reader, files->class->close);
	batch_clear(files->batch);
	batch_notice(files->batch, original->process, NOTICE_REMARK,
		     "The file %s holds the same trace as %s, which counts once.", copy,
		     g_str_equal(copy, name) ? "another of that name" : name);
}

/* Only files that start alike are read twice, to tell a copy from a different trace. */
static bool identify(struct files *files, GError **error)
{
	const GArray *events = files->batch->events;
	struct original own = { *files->paths,
				events->len ? g_array_index(events, struct event, 0).process : 0 };
	files->fingerprint = fingerprint_of(events);
	for (struct original *other;
	     (other = g_hash_table_lookup(files->originals, (void *)files->fingerprint));
	     files->fingerprint++) {
		own.digest = own.digest ?: digest_of(files->class, own.path, error);
		if (!*error && !other->digest)
			other->digest = digest_of(files->class, other->path, error);
		if (*error)
			return false;
		if (own.digest == other->digest) {
			leave_out(files, other);
			return true;
		}
	}
	g_hash_table_insert(files->originals, (void *)files->fingerprint,
			    g_memdup2(&own, sizeof(own)));
	return true;
}

/* Reads until the batch has that many events, or the file ends. */
static bool fill(struct files *files, guint events, GError **error)
{
	batch_clear(files->batch);
	files->next = 0;
	while (files->reader && files->batch->events->len < events) {
		if (!files->class->read(files->reader, error))
			g_clear_pointer(&files->reader, files->class->close);
	}
	return !*error;
}

static bool open_file(struct files *files, GError **error)
{
	files->batch = batch_new();
	files->reader = files->class->open(*files->paths, files->batch, error);
	return fill(files, FINGERPRINT_EVENTS, error) && identify(files, error);
}

static bool advance(struct files *files, GError **error)
{
	if (!files->batch)
		return open_file(files, error);
	if (files->reader)
		return fill(files, 1, error);
	g_clear_pointer(&files->batch, batch_free);
	files->paths++;
	return true;
}

const struct event *files_next(struct files *files, GError **error)
{
	while (!files->batch || files->next == files->batch->events->len) {
		if (!*files->paths)
			return NULL;
		if (!advance(files, error)) {
			g_prefix_error(error, "cannot read %s: ", *files->paths);
			return NULL;
		}
	}
	struct event *event = &g_array_index(files->batch->events, struct event, files->next++);
	event->process = mix(files->fingerprint, event->process);
	if (event->type == EVENT_PROCESS)
		event->clock = files->fingerprint >> 1;
	return event;
}
