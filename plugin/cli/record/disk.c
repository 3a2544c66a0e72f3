#include "plugin/cli/record/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "plugin/cli/base/folders.h"
#include "plugin/cli/read/diagnose.h"
#include "plugin/cli/read/packets.h"
#include "plugin/cli/session/channel.h"

#define RESERVE_BYTES (512 << 10)
#define FULL_BYTES (64 << 10)
#define METADATA_BYTES (128 << 10)
/* A first packet and an index for each of two channels. */
#define PAGES_PER_CPU 4
#define COPY ".metadata"
#define FIRST_STREAM CHANNEL_NAME "_0"

int disk_reserve(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, ".reserve-XXXXXX", NULL);
	int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	if (file < 0)
		return -1;
	unlink(path);
	off_t start_bytes =
		METADATA_BYTES + PAGES_PER_CPU * sysconf(_SC_NPROCESSORS_CONF) * getpagesize();
	int cause = posix_fallocate(file, 0, RESERVE_BYTES + start_bytes);
	if (cause == 0 && ftruncate(file, RESERVE_BYTES) == 0)
		return file;
	close(file);
	errno = cause;
	return -1;
}

bool disk_is_full(const char *folder)
{
	struct statvfs disk;
	return statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
	       (getuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < FULL_BYTES;
}

/* Each user, and each size of word, has a trace with metadata of its own. */
static bool is_ours(const char *trace)
{
	g_autofree char *end = g_strdup_printf("/uid/%u/%zu-bit", getuid(), sizeof(void *) * 8);
	return g_str_has_suffix(trace, end);
}

static void allocate_ahead(const char *path, off_t size)
{
	int file = open(path, O_WRONLY | O_CLOEXEC);
	if (file < 0)
		return;
	fallocate(file, FALLOC_FL_KEEP_SIZE, size, METADATA_BYTES);
	close(file);
}

/* Unlike GLib's default, this neither waits for the disk nor needs room for a second file. */
static bool write_in_place(const char *path, const char *bytes, gsize length)
{
	return g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0660,
					NULL);
}

void disk_keep_metadata(const char *session, bool grows)
{
	g_autoptr(GPtrArray) traces = folders_with(session, "metadata");
	g_autofree char *copy = g_build_filename(session, COPY, NULL);
	for (guint i = 0; i < traces->len; i++) {
		g_autofree char *path = g_build_filename(traces->pdata[i], "metadata", NULL);
		g_autofree char *bytes = NULL;
		gsize length = 0;
		if (!is_ours(traces->pdata[i]) || !g_file_get_contents(path, &bytes, &length, NULL))
			continue;
		if (!write_in_place(copy, bytes, length))
			unlink(copy);
		if (grows)
			allocate_ahead(path, (off_t)length);
	}
}

void disk_restore_metadata(const char *session, bool suspect)
{
	g_autofree char *copy = g_build_filename(session, COPY, NULL);
	g_autofree char *bytes = NULL;
	gsize length = 0;
	if (!g_file_get_contents(copy, &bytes, &length, NULL))
		return;
	unlink(copy);
	g_autoptr(GPtrArray) traces = folders_with(session, FIRST_STREAM);
	for (guint i = 0; i < traces->len; i++) {
		g_autofree char *path = g_build_filename(traces->pdata[i], "metadata", NULL);
		struct stat status;
		if (is_ours(traces->pdata[i]) &&
		    (stat(path, &status) != 0 || diagnose_truncated_metadata(traces->pdata[i]) ||
		     (suspect && (gsize)status.st_size < length)))
			write_in_place(path, bytes, length);
	}
}

unsigned disk_count_short_streams(const char *session, gint64 stop_us, unsigned *all)
{
	/* A rotated stream has a file in each chunk, with the same path from `uid` on. */
	g_autoptr(GHashTable) streams =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) ended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) traces = folders_with(session, FIRST_STREAM);
	/* Another clock's times cannot be compared with ours. */
	for (guint i = 0; i < traces->len && !g_getenv("LTTNG_UST_CLOCK_PLUGIN"); i++) {
		const char *trace = traces->pdata[i];
		g_autoptr(GDir) dir = g_dir_open(trace, 0, NULL);
		for (const char *name; dir && (name = g_dir_read_name(dir));) {
			if (!packets_is_stream(trace, name))
				continue;
			char *key =
				g_build_filename(g_strrstr(trace, "/uid/") ?: trace, name, NULL);
			if (packets_measure(trace, name).end_cycles / 1000 >= (uint64_t)stop_us)
				g_hash_table_add(ended, g_strdup(key));
			g_hash_table_add(streams, key);
		}
	}
	*all = g_hash_table_size(streams);
	return *all - g_hash_table_size(ended);
}

bool disk_shows_cleared_rings(const char *snapshot, uint64_t subbuffers)
{
	bool late = false, full = false;
	g_autoptr(GPtrArray) traces = folders_with(snapshot, FIRST_STREAM);
	for (guint i = 0; i < traces->len; i++) {
		g_autoptr(GDir) dir = g_dir_open(traces->pdata[i], 0, NULL);
		for (const char *name; dir && (name = g_dir_read_name(dir));) {
			if (!packets_is_stream(traces->pdata[i], name))
				continue;
			struct stream_extent extent = packets_measure(traces->pdata[i], name);
			late |= extent.from_ring;
			/* A snapshot passes over packets that are overwritten while it is taken. */
			full |= extent.from_ring &&
				(extent.cut || 2 * extent.packets >= subbuffers);
		}
	}
	return late && !full;
}
