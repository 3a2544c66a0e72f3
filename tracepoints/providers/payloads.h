/*
 * The arguments of the tracepoints, and what the two providers share. Each event takes a struct
 * named after it, such as struct cutide_call for cutide:call, with a member for each field.
 */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "tracepoints/events/events.h"
#include "tracepoints/events/names.h"
#include "tracepoints/process/identity.h"

/* Who writes an annotation. Each thread keeps its own at hand. */
struct thread_identity {
	uint64_t run, process;
	uint32_t thread;
};

/* Learns whether any session took an event; see gpu_provider.h. */
struct session_probe {
	bool seen, seen_before;
};

/* clang-format off */
#define PAYLOAD_BRIDGE(name, fields) struct cutide_##name { fields(FIELD_MEMBER) };
#define PAYLOAD_BRIDGE_PROBING(name, fields) \
	struct cutide_##name { struct session_probe *probe; fields(FIELD_MEMBER) };
#define PAYLOAD_APP(name, fields) \
	struct cutide_app_##name { const struct thread_identity *from; fields(FIELD_MEMBER) };
#define PAYLOAD_IMPORTER(name, fields)
#define PAYLOAD(constant, writer, name, fields, meaning) PAYLOAD_##writer(name, fields)
EVENTS(PAYLOAD)

/* The tracepoint of an event, in the provider that is being defined. */
#define TRACEPOINT(provider, name, fields) \
	LTTNG_UST_TRACEPOINT_EVENT(provider, name, \
		LTTNG_UST_TP_ARGS(const struct provider##_##name *, payload), \
		LTTNG_UST_TP_FIELDS(fields))

/* Every event begins with these. `run` is for filters, and is not written. */
#define UST_FIELDS_FROM(run_id, process_id) \
	lttng_ust_field_integer_nowrite(uint64_t, run, run_id) \
	lttng_ust_field_integer_hex(uint64_t, process, process_id)

#define UST_FIELD(name, form, type, meaning) UST_##form(type, name, payload->name)
#define UST_NUMBER(type, name, value) lttng_ust_field_integer(type, name, value)
#define UST_SIGNED UST_NUMBER
#define UST_HEX(type, name, value) lttng_ust_field_integer_hex(type, name, value)
#define UST_TEXT(type, name, value) lttng_ust_field_string(name, text_for_event(value))
#define UST_ENUM(type, name, value) UST_ENUM_OF(LTTNG_UST_TRACEPOINT_PROVIDER, type, name, value)
#define UST_ENUM_OF(provider, type, name, value) \
	lttng_ust_field_enum(provider, type, uint8_t, name, value)

#define UST_ENUM_VALUE(constant, value, label) lttng_ust_field_enum_value(label, value)
#define UST_ENUMERATION(provider, name, list) \
	LTTNG_UST_TRACEPOINT_ENUM(provider, name, LTTNG_UST_TP_ENUM_VALUES(list(UST_ENUM_VALUE)))
/* clang-format on */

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
