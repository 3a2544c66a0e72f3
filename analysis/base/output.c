#include "analysis/base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/error.h"

static bool fail(const char *name, int cause, GError **error)
{
	const char *fix = "choose another place";
	if (cause == ENOSPC || cause == EDQUOT)
		fix = "free some space, or choose another place";
	else if (cause == EPIPE)
		fix = "its reader stopped early";
	return FAIL(error, "cannot write to %s: %s; %s", name, g_strerror(cause), fix);
}

static bool written_through(const char *path)
{
	struct stat status;
	return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool output_check(const char *path, GError **error)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return fail(path, EISDIR, error);
	if (access(path, W_OK) != 0 && (errno != ENOENT || !*path))
		return fail(path, errno, error);
	g_autofree char *folder = g_path_get_dirname(path);
	return written_through(path) || access(folder, W_OK) == 0 || fail(path, errno, error);
}

bool output_check_new(const char *path, GError **error)
{
	struct stat status;
	if (lstat(path, &status) == 0)
		return FAIL(error, "%s exists already; remove it, or choose another path", path);
	return output_check(path, error);
}

bool output_write_stream(FILE *file, const char *name, output_writer *write, void *data,
			 GError **error)
{
	write(data, file);
	return (fflush(file) == 0 && !ferror(file)) || fail(name, errno, error);
}

static bool write_and_close(int descriptor, const char *name, output_writer *write, void *data,
			    GError **error)
{
	FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
	if (!file)
		return fail(name, errno, error);
	bool written = output_write_stream(file, name, write, data, error);
	return fclose(file) == 0 ? written : written && fail(name, errno, error);
}

static bool replace(const char *path, output_writer *write, void *data, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *partial = g_build_filename(folder, ".cutide-XXXXXX", NULL);
	int descriptor = g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, 0666);
	if (write_and_close(descriptor, path, write, data, error) &&
	    (rename(partial, path) == 0 || fail(path, errno, error)))
		return true;
	if (descriptor >= 0)
		unlink(partial);
	return false;
}

bool output_write(const char *path, output_writer *write, void *data, GError **error)
{
	if (written_through(path))
		return write_and_close(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
				       path, write, data, error);
	/* Signals wait, so that none leaves the partial file behind. */
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	bool written = replace(path, write, data, error);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return written;
}
