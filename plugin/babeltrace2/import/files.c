#include "plugin/babeltrace2/import/files.h"

/* A file's fingerprint, which keeps its processes apart from others, hashes its first events. */
#define FINGERPRINT_EVENTS 64

struct files {
	const struct reader_class *class;
	const char *const *paths; /* weak: the current file, then the rest */
	GHashTable *fingerprints; /* of the files so far */
	uint64_t fingerprint;
	struct batch *batch; /* NULL between files */
	void *reader;	     /* NULL once the batch has the last events of the file */
	guint next;	     /* index into the batch */
};

struct files *files_new(const struct reader_class *class, const char *const *paths)
{
	struct files *files = g_new(struct files, 1);
	*files = (struct files){ class, paths, g_hash_table_new(NULL, NULL) };
	return files;
}

void files_free(struct files *files)
{
	g_clear_pointer(&files->reader, files->class->close);
	g_clear_pointer(&files->batch, batch_free);
	g_hash_table_unref(files->fingerprints);
	g_free(files);
}

/* Combines hashes. For a given `a`, different values of `b` never collide. */
static uint64_t mix(uint64_t a, uint64_t b)
{
	a *= UINT64_C(0x9e3779b97f4a7c15);
	return (a ^ a >> 32) + b;
}

static void set_fingerprint(struct files *files)
{
	const GArray *events = files->batch->events;
	uint64_t fingerprint = 1;
	for (guint i = 0; i < MIN(events->len, FINGERPRINT_EVENTS); i++) {
		const struct event *event = &g_array_index(events, struct event, i);
		fingerprint =
			mix(mix(mix(fingerprint, event->start_ns), event->end_ns), event->thread);
	}
	while (!g_hash_table_add(files->fingerprints, (void *)fingerprint))
		fingerprint++;
	files->fingerprint = fingerprint;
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
	if (!fill(files, FINGERPRINT_EVENTS, error))
		return false;
	set_fingerprint(files);
	return true;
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
	return event;
}
