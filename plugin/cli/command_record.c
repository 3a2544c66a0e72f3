/* `cutide record`: traces a program, then reports on it. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/cli/child.h"
#include "plugin/cli/commands.h"
#include "plugin/cli/gpu_setup.h"
#include "plugin/cli/options.h"
#include "plugin/cli/recording.h"
#include "plugin/cli/saved_report.h"
#include "plugin/cli/say.h"
#include "plugin/cli/trace_folder.h"

#define NEARLY_FULL_BYTES (UINT64_C(4) << 20)

static bool changes_identity(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);
	struct stat status;
	return path && stat(path, &status) == 0 &&
	       (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
		((status.st_mode & S_ISGID) && status.st_gid != getgid()));
}

static char *why_no_gpu_work(const char *program, int wait_status)
{
	g_autoptr(GError) cause = NULL;
	int version = 0;
	if (changes_identity(program))
		return g_strdup_printf(
			"%s is set-user-ID or set-group-ID, so it ignores the "
			"variables that load the tracer; run cutide inside it, as in "
			"`sudo cutide record`",
			program);
	if (!gpu_check_driver(&version, &cause) || !gpu_check_permissions(&cause) ||
	    !gpu_check_bridge(&cause))
		return g_strdup(cause->message);
	if (WIFSIGNALED(wait_status))
		return g_strdup_printf(
			"the program died of a signal (%s) before CUPTI delivered any record",
			g_strsignal(WTERMSIG(wait_status)));
	return g_strdup(
		"unless a warning above says otherwise, the program never initialised CUDA, gave "
		"the GPU nothing to do, or did so in a process without its environment (under "
		"`env -i`, sudo, ssh or `docker run`). `cutide doctor` checks this host");
}

/* LTTng reports no error when it cannot write a trace, and counts no loss. */
static void warn_if_disk_is_full(const char *folder)
{
	struct statvfs disk;
	if (statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
	    disk.f_bavail * disk.f_frsize < NEARLY_FULL_BYTES)
		say("the disk that holds %s is full or nearly so, and the trace may be cut short; "
		    "give -o a path with more room",
		    folder);
}

static void report(const char *folder, const char *program, int wait_status)
{
	warn_if_disk_is_full(folder);
	g_autoptr(GError) error = NULL;
	g_autoptr(Findings) findings = saved_report_make(folder, true, &error);
	if (!findings) {
		say("no report: %s", error->message);
		return;
	}
	if (findings->kernels + findings->copies + findings->memsets == 0) {
		g_autofree char *why = why_no_gpu_work(program, wait_status);
		say("%s was traced: %s", findings->nothing_recorded ? "nothing" : "no GPU work",
		    why);
	}
	if (findings->lost_events > 0)
		say("events were lost; record again with --blocking or a larger --buffer-size");
	if (!findings->nothing_recorded)
		say("the trace, " REPORT_TEXT " and " REPORT_JSON " are in %s", folder);
}

static int run(int argc, char **argv, GError **error)
{
	g_autofree char *output = NULL, *buffer_size = NULL, *level = NULL;
	gboolean blocking = FALSE;
	const GOptionEntry entries[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
		  "A new or empty folder for the trace (default: cutide-PROGRAM-TIME)", "DIR" },
		{ "blocking", 0, 0, G_OPTION_ARG_NONE, &blocking,
		  "When the buffers are full, make the program wait rather than lose events",
		  NULL },
		{ "buffer-size", 0, 0, G_OPTION_ARG_FILENAME, &buffer_size,
		  "Buffer for each CPU (default: 32M, or what fits in /dev/shm)", "SIZE" },
		{ "level", 0, 0, G_OPTION_ARG_FILENAME, &level,
		  "full (the default), or gpu: no CUDA calls, at less cost", "LEVEL" },
		G_OPTION_ENTRY_NULL,
	};
	g_auto(GStrv) program =
		options_parse(&command_record, entries, OPTIONS_FIRST, argc, argv, error);
	if (!program)
		return EXIT_USAGE;
	if (!program[0]) {
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_USAGE, "name a program to record");
		return EXIT_USAGE;
	}
	struct recording_options options = { .blocking = blocking };
	if (buffer_size &&
	    !options_size("--buffer-size", buffer_size, &options.buffer_bytes, error))
		return EXIT_USAGE;
	if (g_strcmp0(level, "gpu") == 0) {
		options.level = LEVEL_GPU;
	} else if (level && !g_str_equal(level, "full")) {
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_USAGE,
			    "--level takes gpu or full, not `%s`", level);
		return EXIT_USAGE;
	}
	int refusal = child_check(program[0]);
	if (refusal)
		return refusal;

	g_autofree char *folder = trace_folder_claim(output, program[0], error);
	if (!folder)
		return EXIT_FAILURE;
	options.folder = folder;
	int wait_status = 0;
	if (!recording_run(&options, program, &wait_status, error)) {
		trace_folder_drop_if_empty(folder);
		return EXIT_FAILURE;
	}

	/* The exit status is the program's even if nobody reads our messages any more. */
	signal(SIGPIPE, SIG_IGN);
	report(folder, program[0], wait_status);
	return child_mimic(wait_status);
}

const struct command command_record = {
	.name = "record",
	.operands = "-- PROGRAM [ARGUMENT...]",
	.summary = "Trace a CUDA program and its children, then print the report",
	.examples = "  cutide record -- ./my-program --size 1024\n"
		    "  cutide record -o my-trace -- python3 train.py\n"
		    "  cutide record --blocking --buffer-size 4M -- ./my-program\n",
	.run = run,
};
