/* `cutide top`: overlap and bandwidth, second by second, while programs run. */
#include <stdlib.h>

#include "analysis/base/output.h"
#include "analysis/live/view.h"
#include "plugin/cli/commands/channel_arguments.h"
#include "plugin/cli/commands/commands.h"
#include "plugin/cli/commands/report_options.h"
#include "plugin/cli/live/viewer.h"
#include "plugin/cli/live/watch.h"
#include "plugin/cli/read/graph.h"
#include "plugin/cli/record/attach.h"
#include "plugin/cli/session/program.h"

/* The command line as it was typed. All is owned. */
typedef struct arguments {
	char *interval, *format, *output, *pid, *duration, *duty_cycle, *buffer_size, *prometheus;
	GStrv communication, operands;
} Arguments;

static void arguments_clear(struct arguments *given)
{
	char *texts[] = {
		given->interval, given->format,	    given->output,	given->pid,
		given->duration, given->duty_cycle, given->buffer_size, given->prometheus
	};
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	g_strfreev(given->communication);
	g_strfreev(given->operands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

enum subject {
	SUBJECT_RUNNING, /* one process, or all */
	SUBJECT_PROGRAM,
	SUBJECT_SESSION,
	SUBJECT_TRACE,
};

static bool parse(struct arguments *given, enum options_order order, int argc, char **argv,
		  GError **error)
{
	const GOptionEntry entries[] = {
		{ "interval", 'i', 0, G_OPTION_ARG_FILENAME, &given->interval,
		  "The time that each line covers (default: 1s)", "TIME" },
		{ "format", 'f', 0, G_OPTION_ARG_FILENAME, &given->format,
		  "text (the default), or json: one object a line", "FORMAT" },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &given->output,
		  "Write the lines to a file; - is standard output", "FILE" },
		{ "prometheus", 0, 0, G_OPTION_ARG_FILENAME, &given->prometheus,
		  "Also keep the sums so far in a file, in Prometheus's text format", "FILE" },
		{ "pid", 'p', 0, G_OPTION_ARG_FILENAME, &given->pid,
		  "Watch only this process and those below it", "PID" },
		{ "duration", 'd', 0, G_OPTION_ARG_FILENAME, &given->duration,
		  "Stop watching after this long, such as 10s", "TIME" },
		ENTRY_COMMUNICATION(&given->communication),
		ENTRY_DUTY_CYCLE(&given->duty_cycle),
		ENTRY_BUFFER_SIZE(&given->buffer_size),
		G_OPTION_ENTRY_NULL,
	};
	/* GLib removes the options from the array, and we may parse it twice. */
	g_autofree char **words = g_memdup2(argv, (argc + 1) * sizeof(*argv));
	given->operands = options_parse(&command_top, entries, order, argc, words, error);
	return given->operands != NULL;
}

static enum subject subject_of(const char *operand, bool separated)
{
	if (!operand)
		return SUBJECT_RUNNING;
	if (g_regex_match_simple("^[a-z0-9]+://", operand, G_REGEX_RAW, 0))
		return SUBJECT_SESSION;
	g_autofree char *program = g_find_program_in_path(operand);
	bool folder = g_file_test(operand, G_FILE_TEST_IS_DIR);
	bool data = g_file_test(operand, G_FILE_TEST_IS_REGULAR) &&
		    !g_file_test(operand, G_FILE_TEST_IS_EXECUTABLE);
	return (separated ? folder && !program : folder || data) ? SUBJECT_TRACE : SUBJECT_PROGRAM;
}

/* The words after a program are its arguments, but those after a URL or a trace are our options. */
static bool read_arguments(struct arguments *given, enum subject *subject, int argc, char **argv,
			   GError **error)
{
	if (!parse(given, OPTIONS_FIRST, argc, argv, error))
		return false;
	*subject = subject_of(given->operands[0], g_strv_contains((const char *const *)argv, "--"));
	if (*subject != SUBJECT_SESSION && *subject != SUBJECT_TRACE)
		return true;
	arguments_clear(given);
	*given = (struct arguments){ 0 };
	return parse(given, OPTIONS_ANYWHERE, argc, argv, error);
}

/* NULL if the arguments go together. */
static const char *misuse(const struct arguments *given, enum subject subject)
{
	bool records = subject == SUBJECT_RUNNING || subject == SUBJECT_PROGRAM;
	if (given->format && !g_str_equal(given->format, "text") &&
	    !g_str_equal(given->format, "json"))
		return "--format is text or json";
	if (given->prometheus && g_strcmp0(given->prometheus, given->output) == 0)
		return "--prometheus and --output need a file each";
	if (given->pid && subject != SUBJECT_RUNNING)
		return "--pid goes with no program, URL or trace";
	if (given->duty_cycle && subject != SUBJECT_PROGRAM)
		return "--duty-cycle goes with a program; a running one keeps the one that it got "
		       "from `cutide env --duty-cycle`";
	if (!records && given->operands[1])
		return "give one URL or trace; a folder may hold several traces";
	if (!records && given->buffer_size)
		return "--buffer-size is chosen by whoever records";
	if (subject == SUBJECT_TRACE && given->duration)
		return "--duration does not go with a stored trace";
	if (subject == SUBJECT_SESSION &&
	    !g_regex_match_simple("^net[46]?://[^/]", given->operands[0], G_REGEX_RAW, 0))
		return "a live session's URL is net://RELAY[:PORT]/host/HOST/SESSION";
	return NULL;
}

static bool interpret(struct arguments *given, enum subject subject, int64_t *interval_ns,
		      struct watch_options *options, GError **error)
{
	if ((given->interval &&
	     !options_duration("--interval", given->interval, interval_ns, error)) ||
	    (given->duration &&
	     !options_duration("--duration", given->duration, &options->duration_ns, error)))
		return false;
	const char *why = misuse(given, subject);
	guint64 pid = 0;
	if (given->pid && !g_ascii_string_to_unsigned(given->pid, 10, 1, INT32_MAX, &pid, NULL))
		why = "--pid takes the number of one process";
	if (subject != SUBJECT_TRACE &&
	    (*interval_ns < SHORTEST_LIVE_INTERVAL_NS || *interval_ns > LONGEST_INTERVAL_NS))
		why = "--interval is from 10ms to 24h";
	if (why)
		return FAIL_USAGE(error, "%s", why);
	options->pid = (pid_t)pid;
	if (!channel_arguments_read(NULL, given->buffer_size, &options->channel, error) ||
	    !channel_arguments_duty_cycle(&given->duty_cycle, error))
		return false;
	options->duty_cycle = given->duty_cycle;
	return true;
}

static bt_value *sink_params(const struct arguments *given, const char *stream, int64_t interval_ns)
{
	bt_value *params = bt_value_map_create();
	bt_value_map_insert_signed_integer_entry(params, "interval", interval_ns);
	params_set_text(params, "format", given->format);
	params_set_text(params, "output", given->output);
	params_set_text(params, "prometheus", given->prometheus);
	params_set_texts(params, "communication", (const char *const *)given->communication);
	bt_value_map_insert_string_entry(params, "stream", stream);
	return params;
}

static bool show_trace(const struct arguments *given, const bt_value *params, GError **error)
{
	g_autoptr(Inputs) inputs = inputs_find((const char *const *)given->operands, error);
	return inputs && (!given->output || inputs_check_output(inputs, given->output, error)) &&
	       (!given->prometheus || inputs_check_output(inputs, given->prometheus, error)) &&
	       graph_run(inputs, &(struct stage){ "cutide", "report", params }, 1, error);
}

static int execute(int argc, char **argv, GError **error)
{
	g_auto(Arguments) given = { 0 };
	enum subject subject;
	if (!read_arguments(&given, &subject, argc, argv, error))
		return EXIT_USAGE;
	struct watch_options options = { 0 };
	int64_t interval_ns = DEFAULT_INTERVAL_NS;
	if (!interpret(&given, subject, &interval_ns, &options, error))
		return EXIT_USAGE;
	/* A program keeps standard output to itself, unless that is asked for. */
	const char *stream = subject == SUBJECT_PROGRAM && !given.output ? "stderr" : "stdout";
	if (g_strcmp0(given.output, "-") == 0)
		g_clear_pointer(&given.output, g_free);
	if ((given.output && !output_check(given.output, error)) ||
	    (given.prometheus && !output_check(given.prometheus, error)))
		return EXIT_FAILURE;
	g_autoptr(bt_value) params = sink_params(&given, stream, interval_ns);
	if (subject == SUBJECT_TRACE)
		return show_trace(&given, params, error) ? EXIT_SUCCESS : EXIT_FAILURE;
	if (subject == SUBJECT_SESSION)
		return viewer_show(given.operands[0], params, options.duration_ns, error)
			       ? EXIT_SUCCESS
			       : EXIT_FAILURE;

	int refusal = subject == SUBJECT_PROGRAM ? program_check(given.operands[0]) : 0;
	if (refusal)
		return refusal;
	g_autofree char *name = options.pid ? attach_check(options.pid, error) : NULL;
	int wait_status = 0;
	if ((options.pid && !name) ||
	    !watch_live(&options, given.operands, params, &wait_status, error))
		return EXIT_FAILURE;
	return child_propagate_end(wait_status);
}

const struct command command_top = {
	.name = "top",
	.operands = "[-- PROGRAM [ARGUMENT...] | --pid PID | URL | TRACE]",
	.summary = "Show overlap and bandwidth every second, while programs run",
	.examples = "  cutide top -- python3 train.py\n"
		    "  cutide top                   # all that run under `cutide env`\n"
		    "  cutide top --pid 4242 --duration 1min --format json\n"
		    "  cutide top net://localhost/host/node7/my-session\n"
		    "  cutide top my-trace --interval 10ms\n",
	.execute = execute,
};
