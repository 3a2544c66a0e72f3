/* `cutide calibrate`: runs a few programs on each GPU, and saves the rates that they print. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <yajl/yajl_tree.h>

#include "analysis/base/labels.h"
#include "analysis/sweep/sweep.h"
#include "analysis/table/json.h"
#include "plugin/cli/base/install_paths.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/base/scratch.h"
#include "plugin/cli/base/signals.h"
#include "plugin/cli/commands/commands.h"
#include "plugin/cli/record/conclusion.h"
#include "plugin/cli/session/environment.h"
#include "tracepoints/events/enums.h"

#define WORKLOAD_SKIPPED 77
#define INSTALL_CUTIDE LIB_TO_BIN "/cutide"
#define WORDS(...) ((const char *[]){ __VA_ARGS__, NULL })

static void free_json(void *json)
{
	yajl_tree_free(json);
}

/*
 * Runs an installed program and returns the lines of JSON that it prints. It sees only the device
 * `uuid`, unless that is NULL.
 */
static GPtrArray *run_installed(const char *file, const char *const *arguments, const char *uuid,
				GError **error)
{
	g_autofree char *path = install_path(file);
	if (!g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
		return FAIL_NULL(
			error,
			"this cutide was built without nvcc, so it lacks %s. Install CUDA 12 or "
			"13, then run `./run build` in cutide's source",
			path);
	g_autoptr(GPtrArray) argv = g_ptr_array_new();
	g_ptr_array_add(argv, path);
	for (const char *const *word = arguments; *word; word++)
		g_ptr_array_add(argv, (char *)*word);
	g_ptr_array_add(argv, NULL);
	g_auto(GStrv) environment = g_get_environ();
	g_autofree char *visible = g_strconcat("GPU-", uuid, NULL);
	if (uuid)
		environment = g_environ_setenv(environment, "CUDA_VISIBLE_DEVICES", visible, true);

	g_autofree char *output = NULL, *errors = NULL;
	int status = 0;
	if (!g_spawn_sync(NULL, (char **)argv->pdata, environment, G_SPAWN_DEFAULT,
			  signals_unblock_all, NULL, &output, &errors, &status, error))
		return NULL;
	if (status != 0 && status != W_EXITCODE(WORKLOAD_SKIPPED, 0))
		return FAIL_NULL(
			error,
			"cannot calibrate: %s\n`cutide doctor` checks the GPU and its driver",
			*errors ? g_strchomp(errors) : "a measuring program was killed");
	GPtrArray *results = g_ptr_array_new_with_free_func(free_json);
	g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
	for (char **line = lines; *line; line++) {
		yajl_val json = yajl_tree_parse(*line, NULL, 0);
		if (json)
			g_ptr_array_add(results, json);
	}
	return results;
}

static yajl_val member(yajl_val object, const char *key, yajl_type type)
{
	return yajl_tree_get(object, (const char *[]){ key, NULL }, type);
}

static double number(yajl_val object, const char *key)
{
	yajl_val value = member(object, key, yajl_t_number);
	return value && YAJL_IS_INTEGER(value) ? (double)MAX(YAJL_GET_INTEGER(value), 0) : 0;
}

static const char *text(yajl_val object, const char *key)
{
	yajl_val value = member(object, key, yajl_t_string);
	return value ? value->u.string : "";
}

static uint64_t bytes_per_s(double bytes, double time_ns)
{
	return time_ns > 0 ? (uint64_t)MIN(1e9 * bytes / time_ns, 1e18) : 0;
}

static void take_values(yajl_val line, uint64_t *values)
{
	for (int kind = 0; kind < CALIBRATION_COUNT; kind++)
		values[kind] = MAX(values[kind], (uint64_t)number(line, calibration_labels[kind]));
}

static bool measure_prefetch(const char *uuid, uint64_t *values, GError **error)
{
	g_autoptr(GPtrArray) managed = run_installed(INSTALL_WORKLOADS,
						     WORDS("unified-memory", "--variant=prefetch",
							   "--size=24M", "--repeats=30", "--json"),
						     uuid, error);
	if (managed && managed->len > 0)
		values[CALIBRATION_PREFETCH] =
			bytes_per_s(2 * number(member(managed->pdata[0], "known", yajl_t_object),
					       "prefetched_bytes_each_way"),
				    number(managed->pdata[0], "wall_ns"));
	return managed != NULL;
}

/* 0 if the recording lacks it. */
static uint64_t empty_kernel_ns(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, REPORT_JSON, NULL);
	g_autoptr(Report) report = sweep_report_new(NULL, (struct analysis_options){ 0 });
	json_read_report(report, (const char *[]){ "kernel_names", NULL }, path, NULL);
	const struct table *kernels = report_table(report, "kernel_names");
	for (guint i = 0; i < kernels->rows->len; i++) {
		const void *row = table_row(kernels, i);
		if (g_strcmp0(CELL(const char *, row, table_column(kernels->def, "short_name")),
			      "empty_kernel") == 0)
			return MAX(CELL(int64_t, row, table_column(kernels->def, "median_ns")), 0);
	}
	return 0;
}

/* These costs are measured while traced: tracing adds to them, and we predict traced runs. */
static bool measure_calls(const char *uuid, uint64_t *values, GError **error)
{
	struct scratch scratch;
	scratch_open(&scratch);
	const char *folder = scratch.path = g_dir_make_tmp("cutide-calibrate-XXXXXX", error);
	g_autofree char *costs = install_path(INSTALL_COSTS);
	g_autoptr(GPtrArray) lines = NULL;
	if (folder)
		lines = run_installed(INSTALL_CUTIDE,
				      WORDS("record", "-o", folder, "--", costs, "calls"), uuid,
				      error);
	if (lines && lines->len > 0) {
		take_values(lines->pdata[0], values);
		values[CALIBRATION_EMPTY_KERNEL] = empty_kernel_ns(folder);
	}
	scratch_close(&scratch);
	return lines != NULL;
}

static bool save(const char *uuid, const uint64_t *values, GError **error)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	for (int kind = 0; kind < CALIBRATION_COUNT; kind++)
		if (values[kind] > 0)
			g_string_append_printf(lines, "%s %" PRIu64 "\n", calibration_labels[kind],
					       values[kind]);
	g_autofree char *folder = calibration_folder();
	g_autofree char *path = g_build_filename(folder, uuid, NULL);
	if (g_mkdir_with_parents(folder, 0777) != 0)
		return FAIL(error,
			    "cannot create %s: %s. Name another folder in CUTIDE_CALIBRATION",
			    folder, g_strerror(errno));
	if (!g_file_set_contents(path, lines->str, -1, error))
		return false;
	printf("GPU-%s\n%s", uuid, lines->str);
	fflush(stdout);
	say("saved in %s; `cutide record` stores it with each recording of this GPU", path);
	return true;
}

static int execute(int argc, char **argv, GError **error)
{
	g_auto(GStrv) operands =
		options_parse(&command_calibrate, (GOptionEntry[]){ G_OPTION_ENTRY_NULL },
			      OPTIONS_ANYWHERE, argc, argv, error);
	if (!operands)
		return EXIT_FAILURE;
	if (operands[0])
		return FAIL_USAGE(
			error,
			"calibrate takes no arguments; choose GPUs with CUDA_VISIBLE_DEVICES");
	g_autoptr(GPtrArray) devices =
		run_installed(INSTALL_COSTS, (const char *[]){ NULL }, NULL, error);
	for (guint i = 0; devices && i < devices->len; i++) {
		const char *uuid = text(devices->pdata[i], "uuid");
		const char *only = devices->len > 1 ? uuid : NULL;
		uint64_t values[CALIBRATION_COUNT] = { 0 };
		take_values(devices->pdata[i], values);
		if (!measure_prefetch(only, values, error) || !measure_calls(only, values, error) ||
		    !save(uuid, values, error))
			return EXIT_FAILURE;
	}
	return devices ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_calibrate = {
	.name = "calibrate",
	.operands = "",
	.summary = "Measure the GPUs' rates, so that later advice predicts its savings better",
	.examples = "  cutide calibrate\n"
		    "  CUDA_VISIBLE_DEVICES=1 cutide calibrate\n",
	.execute = execute,
};
