/* `cutide timeline`: runs filter.cutide.retime or sink.cutide.perfetto on traces. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "plugin/babeltrace2/report_settings.h"
#include "plugin/cli/base/atomic_folder.h"
#include "plugin/cli/base/folders.h"
#include "plugin/cli/base/install_paths.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/commands/commands.h"
#include "plugin/cli/commands/report_options.h"
#include "plugin/cli/read/ctf1_sink.h"
#include "plugin/cli/read/diagnose.h"

/* The stream that filter.cutide.retime draws in. */
#define DRAWING_FILE "cutide_timeline"

static bool check_unused(const char *output, bool is_folder, GError **error)
{
	struct stat status;
	if (lstat(output, &status) != 0)
		return true;
	if (is_folder && S_ISDIR(status.st_mode)) {
		g_autoptr(GDir) folder = g_dir_open(output, 0, NULL);
		if (folder && !g_dir_read_name(folder))
			return true;
	}
	return FAIL(error, "%s exists already; remove it, or give -o another path", output);
}

static void explain_ctf(const char *output)
{
	g_autofree char *xml = install_data_path("cutide.xml");
	g_autoptr(GPtrArray) drawn = folders_with(output, DRAWING_FILE);
	if (drawn->len == 0) {
		say("wrote %s, but the trace holds nothing to draw", output);
		return;
	}
	g_autofree char *metadata = g_build_filename(drawn->pdata[0], "metadata", NULL);
	say("wrote %s. To see it in Trace Compass:\n"
	    "  1. File > Open Trace, and choose %s\n"
	    "  2. Once: right-click Traces > Manage XML analyses > Import, and choose %s\n"
	    "     Then press Apply and Close\n"
	    "  3. Under the trace, open Views > cutide: timeline > Streams and threads,\n"
	    "     and for the names, Views > cutide: names > Flame Chart (new Callstack)",
	    output, metadata, xml);
}

struct retiming {
	const struct inputs *inputs;
	const bt_value *params;
};

static bool has_ctf_2(const struct inputs *inputs)
{
	for (guint i = 0; i < inputs->sources->len; i++) {
		const struct source *source = inputs->sources->pdata[i];
		if (diagnose_is_ctf_2(source->paths->pdata[0]))
			return true;
	}
	return false;
}

static bool retime_into(const char *folder, const void *data, GError **error)
{
	const struct retiming *retiming = data;
	g_autoptr(bt_value) sink = bt_value_map_create();
	bt_value_map_insert_string_entry(sink, "path", folder);
	bt_value_map_insert_bool_entry(sink, "quiet", true);
	/* Babeltrace 2.1 would write CTF 2, which Trace Compass reads only in part. */
	if (bt_get_maximal_mip_version() > 0)
		bt_value_map_insert_string_entry(sink, "ctf-version", "1");
	struct stage writer = { "ctf", "fs", sink };
	if (has_ctf_2(retiming->inputs)) {
		writer.own_class = ctf1_sink_class_new();
		writer.initialization_data =
			(void *)bt_plugin_borrow_sink_component_class_by_name_const(
				plugins_find(retiming->inputs->plugins, "ctf", NULL), "fs");
	}
	const struct stage stages[] = { STAGE_MUXER,
					{ "cutide", "retime", retiming->params },
					writer };
	bool done = graph_run(retiming->inputs, stages, G_N_ELEMENTS(stages), error);
	bt_component_class_sink_put_ref(writer.own_class);
	return done;
}

static bool write_ctf(const struct inputs *inputs, const char *output, bt_value *params,
		      GError **error)
{
	bt_value_map_insert_bool_entry(params, "verbose", true);
	if (!atomic_folder_write(output, retime_into, &(struct retiming){ inputs, params }, error))
		return false;
	explain_ctf(output);
	return true;
}

static bool write_perfetto(const struct inputs *inputs, const char *output, bt_value *params,
			   GError **error)
{
	bt_value_map_insert_string_entry(params, "output", output);
	const struct stage stages[] = { STAGE_MUXER, { "cutide", "perfetto", params } };
	if (!graph_run(inputs, stages, G_N_ELEMENTS(stages), error))
		return false;
	say("wrote %s. To see it, go to https://ui.perfetto.dev and choose Open trace file",
	    output);
	return true;
}

static int execute(int argc, char **argv, GError **error)
{
	g_autofree char *format = NULL, *output = NULL, *memory = NULL, *range = NULL, *from = NULL,
			*to = NULL;
	g_auto(GStrv) communication = NULL;
	const GOptionEntry entries[] = {
		{ "format", 'f', 0, G_OPTION_ARG_FILENAME, &format,
		  "ctf (the default), for Trace Compass, or perfetto", "FORMAT" },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
		  "The new folder or, for Perfetto, file; required", "OUT" },
		{ "range", 0, 0, G_OPTION_ARG_FILENAME, &range,
		  "Only the time of the ranges of this name, and of their work", "NAME" },
		{ "from", 0, 0, G_OPTION_ARG_FILENAME, &from,
		  "Start this long after the GPU's first work, such as 0 or 1.5ms", "TIME" },
		{ "to", 0, 0, G_OPTION_ARG_FILENAME, &to,
		  "End this long after the GPU's first work", "TIME" },
		ENTRY_COMMUNICATION(&communication),
		{ "memory", 0, 0, G_OPTION_ARG_FILENAME, &memory,
		  "Memory for sorting, such as 256M; the rest goes to disk", "SIZE" },
		G_OPTION_ENTRY_NULL,
	};
	g_auto(GStrv) paths =
		options_parse(&command_timeline, entries, OPTIONS_ANYWHERE, argc, argv, error);
	if (!paths)
		return EXIT_USAGE;
	bool ctf = !format || g_str_equal(format, "ctf");
	if (!ctf && !g_str_equal(format, "perfetto"))
		return FAIL_USAGE(error, "--format takes ctf or perfetto, not `%s`", format);
	if (!output || !*output || g_str_equal(output, "-"))
		return FAIL_USAGE(error, "name the %s to write, with -o", ctf ? "folder" : "file");
	g_autoptr(bt_value) params = bt_value_map_create();
	params_set_text(params, "range", range);
	params_set_text(params, "from", from);
	params_set_text(params, "to", to);
	params_set_texts(params, "communication", (const char *const *)communication);
	struct report_settings settings; /* only to refuse wrong values before a writer starts */
	if (!report_options_put_memory(memory, params, error) ||
	    !report_settings_read(&settings, params, error))
		return EXIT_USAGE;

	/* Drop trailing slashes, or the temporary folder would lie in the output. */
	for (size_t end = strlen(output); ctf && end > 1 && output[end - 1] == '/'; end--)
		output[end - 1] = '\0';
	g_autoptr(Inputs) inputs = inputs_find((const char *const *)paths, error);
	bool done = inputs && inputs_check_output(inputs, output, error) &&
		    check_unused(output, ctf, error) &&
		    (ctf ? write_ctf : write_perfetto)(inputs, output, params, error);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_timeline = {
	.name = "timeline",
	.operands = "TRACE... -o OUT",
	.summary = "Write traces at their true times, for Trace Compass or Perfetto",
	.examples = "  cutide timeline my-trace -o my-timeline\n"
		    "  cutide timeline my-trace --range 'step 5' -o one-step\n"
		    "  cutide timeline my-trace --format perfetto -o my-trace.pftrace\n",
	.execute = execute,
};
