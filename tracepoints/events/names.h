/* How events carry names. Writers and readers agree on nothing else about them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A longer name is cut and ends in the mark: LTTng drops an event that outgrows a sub-buffer. */
#define NAME_MAX_BYTES 8192
#define NAME_CUT_MARK "...[cut]"

/* Stands for a null or empty name, because Babeltrace 2.0 misreads an empty string. */
#define NAME_UNNAMED "(unnamed)"

/* Stands for any other text that the writer does not know. */
#define TEXT_UNKNOWN "?"

/* The `source` of a process that was imported from PyTorch's profiler. */
#define SOURCE_PYTORCH "kineto"

/* The id by which events refer to a name: its 64-bit FNV-1a hash. 0 means no name. */
static inline uint64_t name_hash(const char *text, size_t length)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);
	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)text[i]) * UINT64_C(0x100000001b3);
	return hash ? hash : 1;
}
