#include "plugin/cli/split/jobs.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/progress.h"
#include "plugin/cli/base/child.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/read/graph.h"

#define TICK_MS 250

static bool summarise(const struct jobs *jobs, struct shard shard, guint concurrent, GError **error)
{
	struct selection selection = jobs->settings->options.selection;
	g_autofree char *path = shard_path(shard, jobs->scratch->path);
	g_autoptr(bt_value) params = bt_value_map_create();
	params_set_text(params, "format", "summary");
	params_set_text(params, "output", path);
	params_set_selection(params, selection);
	params_set_texts(params, "communication", jobs->settings->options.communication.all);
	params_set_texts(params, "what-if", jobs->settings->options.questions.all);
	bt_value_map_insert_signed_integer_entry(params, "origin", selection.origin_ns);
	bt_value_map_insert_signed_integer_entry(params, "memory",
						 jobs->settings->memory_bytes / concurrent);

	g_autoptr(GPtrArray) sources = shards_sources(jobs->shards, shard);
	struct inputs inputs = *jobs->inputs;
	inputs.sources = sources;
	return graph_run(&inputs, &(struct stage){ "cutide", "report", params }, 1, error);
}

/* `concurrent` is how many jobs share the memory. */
static bool start(const struct jobs *jobs, struct shard shard, guint concurrent, GArray *children,
		  GError **error)
{
	pid_t child = child_fork(CHILD_RESTORES_SIGNALS | CHILD_DIES_WITH_PARENT, NULL);
	if (child == 0) {
		GError *failure = NULL;
		g_setenv(PROGRESS_VARIABLE, "off", true);
		bool done = summarise(jobs, shard, concurrent, &failure);
		if (failure)
			say("%s", failure->message);
		_exit(done ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	if (child > 0) {
		g_array_append_val(children, child);
		return true;
	}
	return FAIL(error, "cannot start a job: %s; ask for fewer with --jobs", g_strerror(errno));
}

/* Forgets the children that have ended. False if one failed. */
static bool reap(GArray *children, GError **error)
{
	for (guint i = children->len; i-- > 0;) {
		int status = 0;
		if (!child_has_ended(g_array_index(children, pid_t, i), &status))
			continue;
		g_array_remove_index_fast(children, i);
		if (child_signal(status))
			FAIL(error,
			     "a job was ended by a signal (%s). If memory ran out, ask for "
			     "fewer with --jobs",
			     child_signal_text(status));
		if (status != 0)
			return false;
	}
	return true;
}

bool jobs_summarise(const struct jobs *jobs, const GArray *shards, GError **error)
{
	g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(struct shard));
	for (guint i = 0; i < shards->len; i++) {
		struct shard shard = g_array_index(shards, struct shard, i);
		g_autofree char *path = shard_path(shard, jobs->scratch->path);
		if (!g_file_test(path, G_FILE_TEST_EXISTS))
			g_array_append_val(waiting, shard);
	}

	g_autoptr(GArray) children = g_array_new(false, false, sizeof(pid_t));
	guint concurrent = MIN(jobs->count, waiting->len);
	struct progress progress = { 0 };
	progress_show(&progress);
	progress_begin(&progress, "summarising", waiting->len, "parts");
	bool ok = true;
	for (guint next = 0; ok && (next < waiting->len || children->len > 0);) {
		progress_set(&progress, next - children->len);
		if (next < waiting->len && children->len < concurrent)
			ok = start(jobs, g_array_index(waiting, struct shard, next++), concurrent,
				   children, error);
		else
			ok = signals_sleep(TICK_MS) &&
			     (!jobs->tick || jobs->tick(jobs->data, error)) &&
			     reap(children, error);
	}
	progress_hide(&progress);
	/* SIGTERM lets them remove their own temporary files. */
	for (guint i = 0; i < children->len; i++)
		kill(g_array_index(children, pid_t, i), SIGTERM);
	for (guint i = 0; i < children->len; i++)
		child_wait(g_array_index(children, pid_t, i));
	return ok;
}
