#include "plugin/babeltrace2/retime/timeline_schema.h"

#include <string.h>

#include "analysis/base/labels.h"
#include "tracepoints/events/names.h"

/* clang-format off */
#define FIELD(name, type, member, labels) { name, type, offsetof(struct track_event, member), labels }
#define COUNT(part, field) FIELD(#field, FIELD_UNSIGNED, part.field, NULL)
#define CHOICE(part, field, labels) FIELD(#field, FIELD_ENUM, part.field, labels)
#define WORDS(field) FIELD(#field, FIELD_TEXT, slice.field, NULL)
/* Trace Compass colours only integer states, and cannot read an enumeration as a number. */
#define NUMBER(name, member) FIELD(name, FIELD_UNSIGNED, member, NULL)
#define KIND CHOICE(slice, kind, slice_kind_labels)
#define IN_GROUP(...) (const struct field_schema[]){ FIELD("group", FIELD_TEXT, group, NULL), \
	__VA_ARGS__, { NULL } }

const struct event_schema timeline_schemas[TRACK_EVENT_TYPE_COUNT] = {
	[TRACK_BEGIN] = { TIMELINE_PROVIDER "begin", IN_GROUP(
		WORDS(row), COUNT(slice, id), KIND, WORDS(name), COUNT(slice, duration_ns),
		COUNT(slice, bytes), COUNT(slice, correlation), COUNT(slice, issued_ns),
		WORDS(site), WORDS(stack),
		WORDS(short_name), NUMBER("kind_number", slice.kind)) },
	[TRACK_END] = { TIMELINE_PROVIDER "end", IN_GROUP(
		WORDS(row), COUNT(slice, id), KIND, CHOICE(slice, resumes, slice_kind_labels),
		NUMBER("resumes_number", slice.resumes)) },
	[TRACK_MARK] = { TIMELINE_PROVIDER "mark", IN_GROUP(
		WORDS(row), CHOICE(slice, cause, mark_cause_labels), KIND, WORDS(name),
		COUNT(slice, duration_ns), COUNT(slice, bytes), COUNT(slice, correlation),
		WORDS(site), WORDS(stack)) },
	[TRACK_ACTIVITY] = { TIMELINE_PROVIDER "activity", IN_GROUP(
		FIELD("state", FIELD_ENUM, activity, activity_labels), NUMBER("state_number", activity)) },
	[TRACK_TRANSFER] = { TIMELINE_PROVIDER "transfer", IN_GROUP(
		FIELD("row", FIELD_TEXT, transfer.row, NULL),
		CHOICE(transfer, direction, direction_labels), COUNT(transfer, bytes_per_s),
		COUNT(transfer, total_bytes)) },
	[TRACK_STEP] = { TIMELINE_PROVIDER "step", IN_GROUP(NUMBER("number", slice.id), WORDS(name)) },
};
/* clang-format on */

/* Trace Compass's flame chart shows a name like "add" as an address, unless a space follows. */
static bool is_hexadecimal(const char *text)
{
	text += *text == '+' || *text == '-';
	return text[strspn(text, "0123456789abcdefABCDEF")] == '\0';
}

/* Trace Compass cannot store a long name. A row's label is never cut, or two rows could merge. */
static char *escape(const char *text, bool is_name)
{
	if (is_name && is_hexadecimal(text))
		return g_strconcat(text, " ", NULL);
	size_t most_bytes = is_name ? NAME_MAX_BYTES : SIZE_MAX;
	GString *plain = g_string_new(NULL);
	for (; *text && plain->len < most_bytes; text = g_utf8_next_char(text)) {
		gunichar character = g_utf8_get_char(text);
		if (g_ascii_isprint(*text))
			g_string_append_c(plain, *text);
		else
			g_string_append_printf(plain, character > 0xFFFF ? "\\U%08X" : "\\u%04X",
					       character);
	}
	return g_string_free(g_string_append(plain, *text ? NAME_CUT_MARK : ""), false);
}

void timeline_escape(struct track_event *event, GHashTable *escaped)
{
	for (const struct field_schema *field = timeline_schemas[event->type].fields; field->name;
	     field++) {
		if (field->type != FIELD_TEXT)
			continue;
		const char **text = G_STRUCT_MEMBER_P(event, field->offset);
		if (!*text)
			continue;
		char *plain = g_hash_table_lookup(escaped, *text);
		if (!plain) {
			plain = escape(*text, text == &event->slice.name ||
						      text == &event->slice.short_name);
			g_hash_table_insert(escaped, (void *)*text, plain);
		}
		*text = plain;
	}
}
