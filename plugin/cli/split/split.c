#include "plugin/cli/split/split.h"

#include <inttypes.h>
#include <sched.h>

#include "analysis/summary/file.h"
#include "plugin/cli/base/signals.h"
#include "plugin/cli/split/jobs.h"

/* By default there are only so many jobs that each has this much memory for sorting. */
#define JOB_MEMORY_BYTES (6 << 20)

static unsigned default_jobs(const struct report_settings *settings)
{
	cpu_set_t allowed;
	int64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
				? CPU_COUNT(&allowed)
				: (int)g_get_num_processors();
	return (unsigned)CLAMP(settings->memory_bytes / JOB_MEMORY_BYTES, 1, cores);
}

/*
 * The HTML overview needs single records, which a summary lacks. A time window needs an explicit
 * origin, since no job knows the first activity of the others.
 */
static bool can_split(const struct report_settings *settings)
{
	return settings->format->drawings != DRAW_OVERVIEW &&
	       (!selection_has_window(settings->options.selection) ||
		settings->options.selection.origin_ns);
}

static struct merger *read_all(const GArray *list, const char *folder, GError **error)
{
	g_autoptr(Merger) merger = merger_new();
	for (guint i = 0; i < list->len; i++) {
		g_autofree char *path = shard_path(g_array_index(list, struct shard, i), folder);
		if (!summary_read(merger, path, error))
			return NULL;
	}
	return g_steal_pointer(&merger);
}

/* Summarises the shards that have no summary, and merges those that conflict, until none does. */
static enum split_result gather(const struct jobs *jobs, struct shards *shards,
				struct merger **result, GError **error)
{
	for (;;) {
		g_autoptr(GArray) list = shards_list(shards);
		if (list->len < 2)
			return SPLIT_DECLINED;
		g_autoptr(Merger) merger = jobs_summarise(jobs, list, error)
						   ? read_all(list, jobs->scratch->path, error)
						   : NULL;
		if (!merger)
			return SPLIT_FAILED;
		const GArray *conflicts = merger_conflicts(merger);
		if (conflicts->len == 0) {
			if (merger_lacks_names(merger))
				return SPLIT_DECLINED;
			*result = g_steal_pointer(&merger);
			return SPLIT_DONE;
		}
		for (guint i = 0; i < conflicts->len; i++) {
			struct conflict conflict = g_array_index(conflicts, struct conflict, i);
			shards_merge(shards,
				     g_array_index(list, struct shard, conflict.first).first,
				     g_array_index(list, struct shard, conflict.second).first);
		}
	}
}

/* All that decides the shards and their summaries. Only tasks that agree on it share a folder. */
static char *describe_work(const struct split *split, const GArray *list)
{
	struct selection selection = split->settings->options.selection;
	GString *text = g_string_new(selection.range);
	g_string_append_printf(text, " %s %" PRId64 " %" PRId64 " %" PRId64,
			       split->settings->format->name, selection.from_ns, selection.to_ns,
			       selection.origin_ns);
	for (const char *const *glob = split->settings->options.communication.all; *glob; glob++)
		g_string_append_printf(text, " %s", *glob);
	for (const char *const *asked = split->settings->options.questions.all; *asked; asked++)
		g_string_append_printf(text, " %s", *asked);
	for (const char *const *operand = split->operands; *operand; operand++)
		g_string_append_printf(text, " %s", *operand);
	for (guint i = 0; i < list->len; i++) {
		struct shard shard = g_array_index(list, struct shard, i);
		g_string_append_printf(text, " %u %u %" PRIu64, shard.first, shard.traces,
				       shard.bytes);
	}
	return g_string_free(text, false);
}

/* Summarises this task's shards. When it returns, task 0 has the summaries of all tasks. */
static bool do_task(const struct split *split, struct jobs jobs, struct scratch *scratch,
		    GError **error)
{
	struct tasks *tasks = split->tasks;
	g_autoptr(GArray) all = shards_list(jobs.shards);
	g_autoptr(GArray) own = shards_assign(jobs.shards, tasks->rank.number, tasks->rank.size);
	g_autofree char *work = describe_work(split, all);
	if (all->len < 2 || !can_split(split->settings))
		g_array_set_size(own, 0);
	jobs.tick = tasks_heartbeat;
	jobs.data = tasks;
	return tasks_start(tasks, scratch, split->operands[0], work, error) &&
	       jobs_summarise(&jobs, own, error) && tasks_finish(tasks, error);
}

enum split_result split_report(const struct split *split, GError **error)
{
	const struct tasks *tasks = split->tasks;
	unsigned count = split->jobs ?: tasks ? 1 : default_jobs(split->settings);
	g_autoptr(Shards) shards = shards_new(split->inputs, tasks ? tasks->rank.size : count);
	g_autoptr(Merger) merger = NULL;
	struct scratch scratch;
	struct jobs jobs = { split->inputs, shards, split->settings, count, &scratch };
	enum split_result result = SPLIT_DECLINED;

	scratch_open(&scratch);
	if (!tasks && split->jobs != 1)
		scratch.path = g_dir_make_tmp("cutide-XXXXXX", NULL);
	if (tasks && !do_task(split, jobs, &scratch, error))
		result = SPLIT_FAILED;
	else if (tasks && tasks->rank.number > 0)
		result = SPLIT_DONE;
	else if (scratch.path && can_split(split->settings))
		result = gather(&jobs, shards, &merger, error);
	scratch_close(&scratch);
	return merger && !split_write(merger, split->settings, error) ? SPLIT_FAILED : result;
}

bool split_write(struct merger *merger, const struct report_settings *settings, GError **error)
{
	const struct report *report = merger_finish(merger, !settings->format->partial, error);
	/* A size limit becomes an error of the write. */
	signals_ignore(SIGXFSZ);
	return report && report_settings_write(settings, report, error);
}
