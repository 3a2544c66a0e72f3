/* What the two providers' definitions share. */
#pragma once

#include <string.h>

#include "tracepoints/events/enums.h"
#include "tracepoints/events/names.h"
#include "tracepoints/process/identity.h"

/* The fields with which every event begins. `run` is for filters and is not written. */
#define FIELDS_FROM(run_id, process_id)                        \
	lttng_ust_field_integer_nowrite(uint64_t, run, run_id) \
		lttng_ust_field_integer_hex(uint64_t, process, process_id)
#define FIELDS_COMMON FIELDS_FROM(identity_run(), identity_process())

/* Those of an annotation, which its thread keeps at hand. */
struct author {
	uint64_t run, process;
	uint32_t thread;
};

#define ENUM_VALUE(constant, value, label) lttng_ust_field_enum_value(label, value)

/* Room for a name that had to be cut. */
struct name_buffer {
	char text[NAME_MAX_BYTES + 1];
};

/* The name as events carry it: never empty, and at most NAME_MAX_BYTES long. */
static inline const char *name_for_event(const char *name, struct name_buffer *buffer)
{
	if (!name || !name[0])
		return NAME_UNNAMED;
	if (strnlen(name, NAME_MAX_BYTES + 1) <= NAME_MAX_BYTES)
		return name;

	size_t kept = NAME_MAX_BYTES - strlen(NAME_CUT_MARK);
	/* Cut between UTF-8 characters, which have at most three continuation bytes. */
	for (int i = 0; i < 3 && ((unsigned char)name[kept] & 0xc0) == 0x80; i++)
		kept--;
	memcpy(buffer->text, name, kept);
	memcpy(buffer->text + kept, NAME_CUT_MARK, sizeof NAME_CUT_MARK);
	return buffer->text;
}

static inline const char *text_for_event(const char *text)
{
	return text && text[0] ? text : TEXT_UNKNOWN;
}
