#include "plugin/cli/split/split.h"

#include <sched.h>

#include "analysis/timeline/timeline.h"
#include "plugin/cli/split/jobs.h"
#include "plugin/cli/summary_reader.h"

/* By default there are no more jobs than can each sort in this much. */
#define JOB_MEMORY_BYTES (6 << 20)

static unsigned default_jobs(const struct report_settings *settings)
{
	cpu_set_t allowed;
	int64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
				? CPU_COUNT(&allowed)
				: (int)g_get_num_processors();
	return (unsigned)CLAMP(settings->memory_bytes / JOB_MEMORY_BYTES, 1, cores);
}

/* A summary has no single records to draw, and no job knows the first activity of the others. */
static bool can_split(const struct report_settings *settings)
{
	return settings->format->view != &timeline_metric &&
	       (!selection_has_window(settings->selection) || settings->selection.origin_ns);
}

static struct merger *read_all(const GArray *list, const char *folder, GError **error)
{
	g_autoptr(Merger) merger = merger_new();
	for (guint i = 0; i < list->len; i++) {
		g_autofree char *path = lot_path(g_array_index(list, struct lot, i), folder);
		if (!summary_read(merger, path, error))
			return NULL;
	}
	return g_steal_pointer(&merger);
}

/* Summarises the lots that have no summary, and joins those that clash, until none does. */
static enum split_result gather(const struct jobs *jobs, struct lots *lots, struct merger **result,
				GError **error)
{
	for (;;) {
		g_autoptr(GArray) list = lots_list(lots);
		if (list->len < 2)
			return SPLIT_DECLINED;
		g_autoptr(Merger) merger = jobs_run(jobs, list, error)
						   ? read_all(list, jobs->scratch->path, error)
						   : NULL;
		if (!merger)
			return SPLIT_FAILED;
		const GArray *clashes = merger_clashes(merger);
		if (clashes->len == 0) {
			if (merger_lacks_names(merger))
				return SPLIT_DECLINED;
			*result = g_steal_pointer(&merger);
			return SPLIT_DONE;
		}
		for (guint i = 0; i < clashes->len; i++) {
			struct clash clash = g_array_index(clashes, struct clash, i);
			lots_join(lots, g_array_index(list, struct lot, clash.first).first,
				  g_array_index(list, struct lot, clash.second).first);
		}
	}
}

enum split_result split_report(const struct split *split, GError **error)
{
	unsigned count = split->jobs ? split->jobs : default_jobs(split->settings);
	if (count == 1 || !can_split(split->settings))
		return SPLIT_DECLINED;
	g_autoptr(Lots) lots = lots_new(split->inputs, count);
	g_autoptr(Merger) merger = NULL;
	struct scratch scratch;
	scratch_open(&scratch);
	scratch.path = g_dir_make_tmp("cutide-XXXXXX", NULL);
	struct jobs jobs = { split->inputs, lots, split->settings, count, &scratch };
	enum split_result result =
		scratch.path ? gather(&jobs, lots, &merger, error) : SPLIT_DECLINED;
	scratch_close(&scratch);
	return merger && !split_write(merger, split->settings, error) ? SPLIT_FAILED : result;
}

bool split_write(struct merger *merger, const struct report_settings *settings, GError **error)
{
	const struct report *report = merger_finish(merger, !settings->format->partial, error);
	/* A closed pipe and a size limit become errors of the write. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return report && report_settings_write(settings, report, error);
}
