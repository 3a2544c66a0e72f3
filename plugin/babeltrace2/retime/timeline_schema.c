#include "plugin/babeltrace2/retime/timeline_schema.h"

#include "analysis/labels.h"

/* clang-format off */
#define FIELD(name, type, member, labels) { name, type, offsetof(struct track_event, member), labels }
#define COUNT(part, field) FIELD(#field, FIELD_UNSIGNED, part.field, NULL)
#define CHOICE(part, field, labels) FIELD(#field, FIELD_ENUM, part.field, labels)
#define WORDS(field) FIELD(#field, FIELD_TEXT, slice.field, NULL)
#define KIND CHOICE(slice, kind, slice_kind_labels)
#define IN_GROUP(...) (const struct field_schema[]){ FIELD("group", FIELD_TEXT, group, NULL), \
	__VA_ARGS__, { NULL } }

const struct event_schema timeline_schemas[TRACK_EVENT_TYPE_COUNT] = {
	[TRACK_BEGIN] = { TIMELINE_PROVIDER "begin", IN_GROUP(
		WORDS(row), COUNT(slice, id), KIND, WORDS(name), COUNT(slice, duration_ns),
		COUNT(slice, bytes), COUNT(slice, correlation), COUNT(slice, issued_ns)) },
	[TRACK_END] = { TIMELINE_PROVIDER "end", IN_GROUP(
		WORDS(row), COUNT(slice, id), KIND, CHOICE(slice, resumes, slice_kind_labels)) },
	[TRACK_MARK] = { TIMELINE_PROVIDER "mark", IN_GROUP(
		WORDS(row), CHOICE(slice, cause, mark_cause_labels), KIND, WORDS(name),
		COUNT(slice, duration_ns), COUNT(slice, bytes), COUNT(slice, correlation)) },
	[TRACK_ACTIVITY] = { TIMELINE_PROVIDER "activity", IN_GROUP(
		FIELD("state", FIELD_ENUM, activity, activity_labels)) },
	[TRACK_TRANSFER] = { TIMELINE_PROVIDER "transfer", IN_GROUP(
		FIELD("row", FIELD_TEXT, transfer.row, NULL),
		CHOICE(transfer, direction, direction_labels), COUNT(transfer, bytes_per_s),
		COUNT(transfer, total_bytes)) },
};
/* clang-format on */
