/*
 * The libFuzzer target of both importers, with the analysis behind them. As in discovery, the
 * content of an input decides which reader takes it, so the corpus decides which one is fuzzed.
 */
#include <unistd.h>

#include "analysis/sweep/sweep.h"
#include "plugin/babeltrace2/import/files.h"

#define SORT_MEMORY_BYTES (1 << 20)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void import(const struct reader_class *reader, const char *path)
{
	g_autoptr(GError) error = NULL;
	if (!reader->recognise(path, &error))
		return;

	const char *const paths[] = { path, NULL };
	struct files *files = files_new(reader, paths);
	g_autoptr(Ordering) ordering = ordering_new(SORT_MEMORY_BYTES);
	for (const struct event *event; !error && (event = files_next(files, &error));)
		ordering_add(ordering, event, &error);
	files_free(files);
	if (error || !ordering_finish(ordering, &error))
		return;
	struct analysis_options options = { { NULL, NO_VALUE, NO_VALUE } };
	g_autoptr(Report) report = sweep(ordering, options, 0, &error);
	if (report)
		sweep_conclude(report, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *path = NULL;
	int file = g_file_open_tmp("cutide-fuzz-XXXXXX", &path, NULL);
	if (file < 0 || write(file, data, size) != (ssize_t)size)
		g_error("cannot write a temporary file");
	close(file);
	import(&kineto_reader, path);
	import(&nsys_reader, path);
	unlink(path);
	return 0;
}
