#include "plugin/cli/read/duplicate_inputs.h"

#include "analysis/base/error.h"
#include "plugin/cli/read/scan.h"

static const char *path_of(const struct source *source)
{
	return source->paths->pdata[0];
}

static bool is_timeline(const struct source *source)
{
	g_autofree char *stream = g_build_filename(path_of(source), "cutide_events", NULL);
	return g_file_test(stream, G_FILE_TEST_EXISTS);
}

struct originals {
	GHashTable *by_run;
	bool has_import;
	const struct source *reading, *twin;
};

/* A timeline keeps the environment of its trace. An import has none, and is known by a process. */
static void *run_of(const struct sighting *sighting)
{
	return (void *)(sighting->environment ? sighting->environment : sighting->process);
}

static bool add_original(void *data, const struct sighting *sighting)
{
	struct originals *originals = data;
	if (!run_of(sighting))
		return true;
	g_hash_table_insert(originals->by_run, run_of(sighting), (void *)originals->reading);
	originals->has_import |= !sighting->environment;
	return false;
}

static bool find_twin(void *data, const struct sighting *sighting)
{
	struct originals *originals = data;
	if (!originals->twin)
		originals->twin = g_hash_table_lookup(originals->by_run, run_of(sighting));
	/* The first process of an import may come anywhere in its timeline. */
	return !originals->twin && !sighting->environment && originals->has_import;
}

bool twins_check(const struct inputs *inputs, GError **error)
{
	g_autoptr(GPtrArray) timelines = g_ptr_array_new();
	for (guint i = 0; i < inputs->sources->len; i++) {
		if (is_timeline(inputs->sources->pdata[i]))
			g_ptr_array_add(timelines, inputs->sources->pdata[i]);
	}
	g_autoptr(GHashTable) by_run = g_hash_table_new(NULL, NULL);
	struct originals originals = { by_run };
	for (guint i = 0; timelines->len && i < inputs->sources->len; i++) {
		originals.reading = inputs->sources->pdata[i];
		if (!is_timeline(originals.reading))
			peek(originals.reading, add_original, &originals);
	}
	for (guint i = 0; g_hash_table_size(by_run) && i < timelines->len; i++) {
		peek(timelines->pdata[i], find_twin, &originals);
		if (originals.twin) {
			g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
				    "%s is a timeline of %s, and together they would count each "
				    "event twice; name only one of them",
				    path_of(timelines->pdata[i]), path_of(originals.twin));
			return false;
		}
	}
	return true;
}
