#include "plugin/cli/base/job_registry.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/base/compare.h"

#define SIZE_PREFIX "size-"

static const char *const marks[RANK_OUTCOME_COUNT] = {
	[RANK_UNTRACED] = ".untraced", [RANK_WITHOUT_GPU] = ".without-gpu"
};

static char *entry_of(const char *folder, const struct rank *rank)
{
	return g_strdup_printf("%s/.job-%016" PRIx64 "/%u", folder, rank->job, rank->number);
}

static void add_folder(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	mkdir(path, 0777);
}

int job_registry_enter(const char *folder, const struct rank *rank, bool first)
{
	g_autofree char *entry = entry_of(folder, rank);
	g_autofree char *registry = g_path_get_dirname(entry);
	if (first && mkdir(registry, 0777) != 0 && errno != EEXIST)
		return errno;
	/* Just try: a network file system may answer a test for the registry from its cache. */
	if (mkdir(entry, 0777) != 0)
		return first ? errno : EEXIST;
	add_folder(entry, g_get_host_name());
	g_autofree char *size = g_strdup_printf(SIZE_PREFIX "%u", rank->size);
	add_folder(registry, size);
	return 0;
}

void job_registry_set_outcome(const char *folder, const struct rank *rank,
			      enum rank_outcome outcome)
{
	g_autofree char *entry = entry_of(folder, rank);
	if (marks[outcome])
		add_folder(entry, marks[outcome]);
}

bool job_registry_recognise(const char *path)
{
	return g_regex_match_simple("/\\.job-[0-9a-f]{16}$", path, G_REGEX_RAW, 0);
}

bool job_registry_lacks_ranks(const char *registry)
{
	guint64 size = 0, entries = 0;
	g_autoptr(GDir) dir = g_dir_open(registry, 0, NULL);
	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		if (g_str_has_prefix(name, SIZE_PREFIX))
			size = g_ascii_strtoull(name + strlen(SIZE_PREFIX), NULL, 10);
		entries += g_ascii_isdigit(name[0]);
	}
	return entries < size;
}

static bool has_host(const GPtrArray *traces, const char *host)
{
	g_autofree char *part = g_strconcat("/", host, "/", NULL);
	for (guint i = 0; i < traces->len; i++) {
		if (strstr(traces->pdata[i], part) || g_str_has_prefix(traces->pdata[i], part + 1))
			return true;
	}
	return false;
}

static enum rank_outcome outcome_of(const char *entry, const GPtrArray *traces)
{
	enum rank_outcome outcome = RANK_TRACED;
	g_autoptr(GDir) dir = g_dir_open(entry, 0, NULL);
	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		if (g_str_equal(name, marks[RANK_UNTRACED]))
			return RANK_UNTRACED;
		if (g_str_equal(name, marks[RANK_WITHOUT_GPU]))
			return RANK_WITHOUT_GPU;
		if (name[0] != '.' && !has_host(traces, name))
			outcome = RANK_ABSENT;
	}
	return outcome;
}

static int compare_ranks(const void *a, const void *b)
{
	return ORDER(*(const guint *)a, *(const guint *)b);
}

GArray *job_registry_ranks(const char *registry, enum rank_outcome outcome, const GPtrArray *traces)
{
	GArray *ranks = g_array_new(false, false, sizeof(guint));
	g_autoptr(GDir) dir = g_dir_open(registry, 0, NULL);
	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *entry = g_build_filename(registry, name, NULL);
		guint64 number = 0;
		if (g_ascii_string_to_unsigned(name, 10, 0, G_MAXUINT, &number, NULL) &&
		    outcome_of(entry, traces) == outcome)
			g_array_append_vals(ranks, &(guint){ (guint)number }, 1);
	}
	g_array_sort(ranks, compare_ranks);
	return ranks;
}
