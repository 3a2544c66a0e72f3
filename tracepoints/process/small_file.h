/* Reads the one-line files of /proc and /sys without allocating. */
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "tracepoints/process/cancellation.h"

/* Fills `text` with as much as fits, terminated; with "" if the file cannot be read. */
static inline void small_file_read(const char *path, char *text, size_t size)
{
	ssize_t length = 0;
	int cancel_state = cancellation_disable();
	int file = open(path, O_RDONLY | O_CLOEXEC);
	if (file >= 0) {
		length = read(file, text, size - 1);
		close(file);
	}
	cancellation_restore(cancel_state);
	text[length > 0 ? length : 0] = '\0';
}
