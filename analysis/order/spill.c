#include "analysis/order/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "analysis/error.h"
#include "analysis/order/slot_codec.h"

#define WRITE_BUFFER_WORDS (64 << 10)

struct spill {
	GError **error;
	int file;
	size_t slot_words;
	off_t run_offset, file_bytes;
	char *last_slot;
	uint32_t *buffer, *unwritten_end;
};

static void fail(struct spill *spill, int cause)
{
	if (!*spill->error)
		g_set_error(spill->error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "cannot sort the trace in %s: %s; set TMPDIR to a writable folder with "
			    "free space",
			    g_get_tmp_dir(), g_strerror(cause));
}

struct spill *spill_new(size_t slot_bytes, GError **error)
{
	struct spill *spill = g_new(struct spill, 1);
	*spill = (struct spill){ .error = error,
				 .slot_words = slot_bytes / 4,
				 .last_slot = g_malloc0(slot_bytes) };
	spill->buffer =
		g_new(uint32_t, WRITE_BUFFER_WORDS + packed_words_at_most(spill->slot_words));
	spill->unwritten_end = spill->buffer;
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "cutide-sort-XXXXXX", NULL);
	spill->file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	if (spill->file < 0)
		fail(spill, errno);
	else
		unlink(path);
	return spill;
}

void spill_free(struct spill *spill)
{
	if (spill->file >= 0)
		close(spill->file);
	g_free(spill->last_slot);
	g_free(spill->buffer);
	g_free(spill);
}

static void flush(struct spill *spill)
{
	size_t bytes = (spill->unwritten_end - spill->buffer) * sizeof(uint32_t);
	for (size_t done = 0; done < bytes && !*spill->error;) {
		ssize_t written = TEMP_FAILURE_RETRY(
			write(spill->file, (char *)spill->buffer + done, bytes - done));
		if (written < 0)
			fail(spill, errno);
		else
			done += written;
	}
	spill->file_bytes += (off_t)bytes;
	spill->unwritten_end = spill->buffer;
}

void spill_write(struct spill *spill, const char *slot)
{
	spill->unwritten_end =
		slot_pack(spill->unwritten_end, slot, spill->last_slot, spill->slot_words);
	memcpy(spill->last_slot, slot, 4 * spill->slot_words);
	if (spill->unwritten_end >= spill->buffer + WRITE_BUFFER_WORDS)
		flush(spill);
}

struct run spill_end_run(struct spill *spill)
{
	flush(spill);
	memset(spill->last_slot, 0, 4 * spill->slot_words);
	struct run run = { .offset = spill->run_offset, .end = spill->file_bytes };
	spill->run_offset = spill->file_bytes;
	return run;
}

void run_open(const struct spill *spill, struct run *run, size_t buffer_bytes)
{
	run->capacity = MAX(buffer_bytes / 4, packed_words_at_most(spill->slot_words));
	run->buffer = g_new(uint32_t, run->capacity);
	run->slot = g_new0(char, 4 * spill->slot_words);
}

void run_close(struct run *run)
{
	g_clear_pointer(&run->buffer, g_free);
	g_clear_pointer(&run->slot, g_free);
}

static void refill(struct spill *spill, struct run *run)
{
	run->filled -= run->position;
	memmove(run->buffer, run->buffer + run->position, 4 * run->filled);
	run->position = 0;
	size_t bytes = MIN(4 * (run->capacity - run->filled), (size_t)(run->end - run->offset));
	ssize_t got = TEMP_FAILURE_RETRY(
		pread(spill->file, run->buffer + run->filled, bytes, run->offset));
	if (got != (ssize_t)bytes)
		fail(spill, got < 0 ? errno : EIO);
	run->offset += (off_t)bytes;
	run->filled += bytes / 4;
}

bool run_next(struct spill *spill, struct run *run)
{
	if (run->offset < run->end &&
	    run->filled - run->position < packed_words_at_most(spill->slot_words))
		refill(spill, run);
	if (run->position == run->filled || *spill->error) {
		run_close(run);
		return false;
	}
	run->position = slot_unpack(run->buffer + run->position, run->slot, spill->slot_words) -
			run->buffer;
	return true;
}
