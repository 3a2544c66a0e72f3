#include "plugin/cli/read/duplicate_inputs.h"

#include "plugin/cli/base/say.h"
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
	const struct source *reading, *duplicated;
};

/*
 * What identifies a run. A timeline keeps the CTF environment of its trace. An imported trace has
 * none, so a process id serves instead.
 */
static void *run_of(const struct event_info *event_info)
{
	return (void *)(event_info->environment ? event_info->environment : event_info->process);
}

static bool add_original(void *data, const struct event_info *event_info)
{
	struct originals *originals = data;
	if (!run_of(event_info))
		return true;
	g_hash_table_insert(originals->by_run, run_of(event_info), (void *)originals->reading);
	originals->has_import |= !event_info->environment;
	return false;
}

static bool find_duplicate(void *data, const struct event_info *event_info)
{
	struct originals *originals = data;
	if (!originals->duplicated)
		originals->duplicated = g_hash_table_lookup(originals->by_run, run_of(event_info));
	/* The first process of an import may come anywhere in its timeline. */
	return !originals->duplicated && !event_info->environment && originals->has_import;
}

bool duplicate_inputs_check(const struct inputs *inputs, GError **error)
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
			scan_events(originals.reading, add_original, &originals);
	}
	for (guint i = 0; g_hash_table_size(by_run) && i < timelines->len; i++) {
		scan_events(timelines->pdata[i], find_duplicate, &originals);
		if (originals.duplicated)
			return FAIL(error,
				    "%s is a timeline of %s, and together they would count each "
				    "event twice; name only one of them",
				    path_of(timelines->pdata[i]), path_of(originals.duplicated));
	}
	return true;
}
