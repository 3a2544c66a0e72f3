/* `cutide env`: the variables under which a program can be traced at any later time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/cli/base/say.h"
#include "plugin/cli/commands/channel_arguments.h"
#include "plugin/cli/commands/commands.h"
#include "plugin/cli/record/gpu_setup.h"
#include "plugin/cli/session/daemon.h"
#include "plugin/cli/session/environment.h"

static bool write_lines(GString *text, char *const *settings, bool plain, GError **error)
{
	for (; *settings; settings++) {
		g_auto(GStrv) fields = g_strsplit(*settings, "=", 2);
		g_autofree char *word = shell_word(fields[1]);
		if (plain && strchr(fields[1], '\n'))
			return FAIL(error,
				    "%s holds a line break, which only --format sh can quote",
				    fields[0]);
		g_string_append_printf(text, "%s%s=%s\n", plain ? "" : "export ", fields[0],
				       plain ? fields[1] : word);
	}
	return true;
}

static int execute(int argc, char **argv, GError **error)
{
	g_autofree char *format = NULL, *duty_cycle = NULL;
	const GOptionEntry entries[] = {
		{ "format", 'f', 0, G_OPTION_ARG_FILENAME, &format,
		  "sh (the default), for eval; or plain NAME=VALUE, for systemd and Docker",
		  "FORMAT" },
		ENTRY_DUTY_CYCLE(&duty_cycle),
		G_OPTION_ENTRY_NULL,
	};
	g_auto(GStrv) operands =
		options_parse(&command_env, entries, OPTIONS_ANYWHERE, argc, argv, error);
	if (!operands || !channel_arguments_duty_cycle(&duty_cycle, error))
		return EXIT_USAGE;
	bool plain = g_strcmp0(format, "plain") == 0;
	if (operands[0] || (format && !plain && !g_str_equal(format, "sh")))
		return FAIL_USAGE(error, "%s",
				  operands[0] ? "env takes no arguments"
					      : "--format takes sh or plain");
	g_autoptr(GError) lack = NULL;
	if (!gpu_check_bridge(&lack))
		say("only annotations can be traced: %s", lack->message);

	daemon_choose_home(HOME_USUAL);
	g_auto(GStrv) settings = environment_add_tracer(NULL, duty_cycle);
	g_autoptr(GString) text = g_string_new(NULL);
	if (!write_lines(text, settings, plain, error))
		return EXIT_FAILURE;
	fputs(text->str, stdout);
	return EXIT_SUCCESS;
}

const struct command command_env = {
	.name = "env",
	.operands = "",
	.summary = "Print the variables that let a program be traced later, while it runs",
	.examples = "  eval \"$(cutide env)\"; python3 serve.py\n"
		    "  eval \"$(cutide env --duty-cycle 100ms/10s)\"; python3 serve.py\n"
		    "  cutide env --format plain > cutide.env\n",
	.execute = execute,
};
