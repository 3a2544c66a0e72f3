/* `cutide diff`: makes or loads a report for each input, and has analysis/diff/ compare them. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/output.h"
#include "analysis/base/units.h"
#include "analysis/diff/write.h"
#include "plugin/cli/commands/commands.h"
#include "plugin/cli/read/analysis.h"
#include "plugin/cli/read/graph.h"

#define EXIT_REGRESSION 3

struct request {
	struct selection selection;
	double limit_percent;
	struct render_options render;
	void (*write)(const struct diff *, const struct render_options *, FILE *);
	const struct diff *diff; /* weak */
};

static bool parse_time(const char *option, const char *text, int64_t *ns, GError **error)
{
	return !text || duration_parse(text, ns) ||
	       g_ascii_string_to_signed(text, 10, 0, INT64_MAX, ns, NULL) ||
	       FAIL_USAGE(error, "%s takes a time such as 1.5ms, not `%s`", option, text);
}

static bool parse_limit(const char *text, double *percent, GError **error)
{
	if (!text)
		return true;
	*percent = g_ascii_strtod(text, NULL);
	return g_regex_match_simple("^(\\d{1,9}(\\.\\d*)?|\\.\\d+)%?$", text, G_REGEX_RAW, 0) ||
	       FAIL_USAGE(error, "--fail-above takes a percentage such as 5 or 2.5, not `%s`",
			  text);
}

static bool parse_format(const char *format, const char *top, struct request *request,
			 GError **error)
{
	if (g_strcmp0(format, "json") == 0)
		request->write = diff_write_json;
	else if (g_strcmp0(format, "markdown") == 0)
		request->write = diff_write_markdown;
	else if (format && !g_str_equal(format, "text"))
		return FAIL_USAGE(error, "--format takes markdown, text or json, not `%s`", format);
	return !top ||
	       g_ascii_string_to_signed(top, 10, 0, INT32_MAX, &request->render.top, NULL) ||
	       FAIL_USAGE(error, "--top takes a number of rows, or 0 for all, not `%s`", top);
}

static struct run *analyse(const struct inputs *inputs, const char *path,
			   struct selection selection, GError **error)
{
	g_autoptr(bt_value) params = bt_value_map_create();
	params_set_selection(params, selection);

	g_autoptr(Analysis) analysis = analysis_read(inputs, params, error);
	if (analysis && analysis_finish(analysis, 0, error))
		return run_new(path, analysis->report, error);
	if ((*error)->code != CUTIDE_ERROR_USAGE && !strstr((*error)->message, path))
		g_prefix_error(error, "%s: ", path);
	return NULL;
}

static struct run *load(const char *path, struct selection selection, GError **error)
{
	g_autoptr(Run) saved = run_load(path, error);
	if (*error)
		return NULL;
	if (!saved) {
		g_autoptr(Inputs) inputs = inputs_find((const char *const[]){ path, NULL }, error);
		if (inputs)
			return analyse(inputs, path, selection, error);
		g_autoptr(GError) cause = g_steal_pointer(error);
		return FAIL_NULL(error, "%s%s", cause->message,
				 access(path, R_OK) != 0 ? ""
							 : "\nA report from `cutide report "
							   "--format json` can be compared too; "
							   "name each such file.");
	}
	if (selection_equal(selection, (struct selection){ NULL, NO_VALUE, NO_VALUE }) ||
	    selection_equal(selection, saved->selection))
		return g_steal_pointer(&saved);
	FAIL_USAGE(error,
		   "%s is a report saved without this --range, --from and --to. Name its trace "
		   "instead, "
		   "or save it again with them",
		   path);
	return NULL;
}

static void free_run(void *run)
{
	run_free(run);
}

static bool load_side(char **paths, guint count, struct selection selection, GPtrArray *runs,
		      GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (guint i = 0; i < count; i++) {
		struct stat status;
		if (stat(paths[i], &status) == 0 &&
		    !g_hash_table_add(seen, g_strdup_printf("%jx:%jx", (uintmax_t)status.st_dev,
							    (uintmax_t)status.st_ino)))
			return FAIL_USAGE(
				error, "%s is named twice on one side, which would hide the noise",
				paths[i]);
		struct run *run = load(paths[i], selection, error);
		if (!run)
			return false;
		g_ptr_array_add(runs, run);
	}
	return true;
}

static void render(void *data, FILE *file)
{
	const struct request *request = data;
	request->write(request->diff, &request->render, file);
}

static int compare(char **paths, guint before_count, struct request *request, bool allow_incomplete,
		   GError **error)
{
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(free_run);
	char **after = paths + before_count;
	if (!load_side(paths, before_count, request->selection, runs, error) ||
	    !load_side(after, g_strv_length(after), request->selection, runs, error))
		return EXIT_FAILURE;
	g_autoptr(Diff) diff = diff_new(runs, before_count, request->limit_percent, error);
	request->diff = diff;
	if (!diff || !output_write_stream(stdout, "standard output", render, request, error))
		return EXIT_FAILURE;

	if (isnan(request->limit_percent))
		return EXIT_SUCCESS;
	if (!diff->complete && !allow_incomplete)
		FAIL(error,
		     "an input is incomplete, so --fail-above cannot be trusted. Record it again, "
		     "or add --allow-incomplete");
	else if (diff->gate == GATE_NONE)
		FAIL(error,
		     "--fail-above has nothing to judge: no GPU did work on both sides. `cutide "
		     "report` on each tells why");
	return diff->gate == GATE_REGRESSION ? EXIT_REGRESSION : EXIT_SUCCESS;
}

/* Parses the words on each side of --vs by themselves, to learn which operands came before it. */
static GStrv parse_sides(const GOptionEntry *entries, int argc, char **argv, guint *before_count,
			 GError **error)
{
	int split = 1;
	while (split < argc && !g_str_equal(argv[split], "--vs"))
		split++;
	g_auto(GStrv) before =
		options_parse(&command_diff, entries, OPTIONS_ANYWHERE, split, argv, error);
	if (!before)
		return NULL;
	*before_count = split == argc ? 1 : g_strv_length(before);
	if (split == argc && g_strv_length(before) == 2)
		return g_steal_pointer(&before);

	g_auto(GStrv) after = split == argc
				      ? NULL
				      : options_parse(&command_diff, entries, OPTIONS_ANYWHERE,
						      argc - split, argv + split, error);
	if (after && after[0] && before[0]) {
		g_autoptr(GStrvBuilder) all = g_strv_builder_new();
		g_strv_builder_addv(all, (const char **)before);
		g_strv_builder_addv(all, (const char **)after);
		return g_strv_builder_end(all);
	}
	if (!*error)
		FAIL_USAGE(
			error,
			"name two runs, BEFORE AFTER, or several as BEFORE... --vs AFTER...; the "
			"ranks "
			"of one run go in one folder");
	return NULL;
}

static int execute(int argc, char **argv, GError **error)
{
	g_autofree char *format = NULL, *range = NULL, *from = NULL, *to = NULL, *top = NULL,
			*limit = NULL;
	gboolean allow_incomplete = FALSE, second_vs = FALSE;
	const GOptionEntry entries[] = {
		{ "vs", 0, 0, G_OPTION_ARG_NONE, &second_vs,
		  "Stands between several runs before and several after", NULL },
		{ "fail-above", 0, 0, G_OPTION_ARG_FILENAME, &limit,
		  "Exit with status 3 if the program got slower by more than this", "PERCENT" },
		{ "allow-incomplete", 0, 0, G_OPTION_ARG_NONE, &allow_incomplete,
		  "Apply --fail-above even if a run lost events or was cut short", NULL },
		{ "format", 'f', 0, G_OPTION_ARG_FILENAME, &format,
		  "text (the default), markdown or json", "FORMAT" },
		{ "range", 0, 0, G_OPTION_ARG_FILENAME, &range,
		  "Only the work launched inside ranges of this name", "NAME" },
		{ "from", 0, 0, G_OPTION_ARG_FILENAME, &from,
		  "Start this long after each run's first activity", "TIME" },
		{ "to", 0, 0, G_OPTION_ARG_FILENAME, &to,
		  "End this long after each run's first activity", "TIME" },
		{ "top", 0, 0, G_OPTION_ARG_FILENAME, &top,
		  "With text or markdown: rows of each table; 0 shows all", "N" },
		G_OPTION_ENTRY_NULL,
	};
	guint before_count = 0;
	g_auto(GStrv) paths = parse_sides(entries, argc, argv, &before_count, error);
	if (paths && second_vs)
		FAIL_USAGE(error, "--vs can stand only once");
	struct request request = {
		.selection = { range, NO_VALUE, NO_VALUE },
		.limit_percent = NAN,
		.render = { .top = DEFAULT_TOP, .width = text_width(stdout) },
		.write = diff_write_text,
	};
	if (!paths || *error || !parse_time("--from", from, &request.selection.from_ns, error) ||
	    !parse_time("--to", to, &request.selection.to_ns, error) ||
	    !parse_limit(limit, &request.limit_percent, error) ||
	    !parse_format(format, top, &request, error))
		return EXIT_USAGE;
	return compare(paths, before_count, &request, allow_incomplete, error);
}

const struct command command_diff = {
	.name = "diff",
	.operands = "BEFORE AFTER | BEFORE... --vs AFTER...",
	.summary = "Compare runs, given as traces or JSON reports, and tell changes from noise",
	.examples = "  cutide diff old-trace new-trace\n"
		    "  cutide diff baseline.json new-trace --fail-above 5\n"
		    "  cutide diff old-ranks/ new-ranks/ --range step\n"
		    "  cutide diff old-*.json --vs new-*.json --fail-above 5\n",
	.execute = execute,
};
