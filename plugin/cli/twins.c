#include "plugin/cli/twins.h"

#include "analysis/error.h"
#include "plugin/cli/peek.h"

static const char *path_of(const struct source *source)
{
	return source->paths->pdata[0];
}

static bool is_timeline(const struct source *source)
{
	g_autofree char *stream = g_build_filename(path_of(source), "cutide_events", NULL);
	return g_file_test(stream, G_FILE_TEST_EXISTS);
}

static bool take_environment(void *hash, const struct sighting *sighting)
{
	*(uint64_t *)hash = sighting->environment;
	return false;
}

/* A timeline keeps the environment of its trace. 0 if there is no event. */
static uint64_t environment_of(const struct source *source)
{
	uint64_t hash = 0;
	peek(source, take_environment, &hash);
	return hash;
}

bool twins_check(const struct inputs *inputs, GError **error)
{
	g_autoptr(GHashTable) timelines = g_hash_table_new(NULL, NULL);
	for (guint i = 0; inputs->sources->len > 1 && i < inputs->sources->len; i++) {
		struct source *source = inputs->sources->pdata[i];
		if (is_timeline(source))
			g_hash_table_insert(timelines, (void *)environment_of(source), source);
	}
	g_hash_table_remove(timelines, NULL);
	for (guint i = 0; g_hash_table_size(timelines) && i < inputs->sources->len; i++) {
		const struct source *source = inputs->sources->pdata[i];
		const struct source *twin =
			is_timeline(source)
				? NULL
				: g_hash_table_lookup(timelines, (void *)environment_of(source));
		if (twin) {
			g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
				    "%s is a timeline of %s, and together they would count each "
				    "event twice; name only one of them",
				    path_of(twin), path_of(source));
			return false;
		}
	}
	return true;
}
