/* `cutide export`: runs sink.cutide.sqlite on traces. */
#include <stdlib.h>

#include "analysis/base/output.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/commands/commands.h"
#include "plugin/cli/commands/report_options.h"

static int execute(int argc, char **argv, GError **error)
{
	g_autofree char *output = NULL, *memory = NULL;
	g_auto(GStrv) communication = NULL;
	const GOptionEntry entries[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The new file; required",
		  "FILE" },
		ENTRY_COMMUNICATION(&communication),
		{ "memory", 0, 0, G_OPTION_ARG_FILENAME, &memory,
		  "Memory for sorting, such as 256M; the rest goes to disk", "SIZE" },
		G_OPTION_ENTRY_NULL,
	};
	g_auto(GStrv) paths =
		options_parse(&command_export, entries, OPTIONS_ANYWHERE, argc, argv, error);
	if (!paths)
		return EXIT_USAGE;
	if (!output || !*output || g_str_equal(output, "-"))
		return FAIL_USAGE(error, "name the file to write, with -o");
	g_autoptr(bt_value) params = bt_value_map_create();
	params_set_text(params, "output", output);
	params_set_texts(params, "communication", (const char *const *)communication);
	if (!report_options_put_memory(memory, params, error))
		return EXIT_USAGE;

	g_autoptr(Inputs) inputs = inputs_find((const char *const *)paths, error);
	if (!inputs || !inputs_check_output(inputs, output, error) ||
	    !output_check_new(output, error) ||
	    !graph_run(inputs, &(struct stage){ "cutide", "sqlite", params }, 1, error))
		return EXIT_FAILURE;
	g_autofree char *quoted = g_shell_quote(output);
	say("wrote %s. Its table `notes` says if the trace lacks anything. Try:\n"
	    "  sqlite3 -box %s 'SELECT name, duration_ns FROM work ORDER BY 2 DESC LIMIT 10'",
	    output, quoted);
	return EXIT_SUCCESS;
}

const struct command command_export = {
	.name = "export",
	.operands = "TRACE... -o FILE",
	.summary = "Write every record of traces to an SQLite file",
	.examples = "  cutide export my-trace -o my-trace.sqlite\n",
	.execute = execute,
};
