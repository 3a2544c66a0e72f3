#include "plugin/babeltrace2/event_writer.h"

#include <glib.h>

#include "tracepoints/events/names.h"

void require(bool done)
{
	if (!done)
		g_error("out of memory");
}

void *allocated(const void *object)
{
	require(object);
	return (void *)object;
}

static bt_field_class *enumeration_new(bt_trace_class *trace_class, const char *const *labels)
{
	bt_field_class *class = allocated(bt_field_class_enumeration_unsigned_create(trace_class));
	for (uint64_t value = 0; labels[value]; value++) {
		bt_integer_range_set_unsigned *ranges =
			allocated(bt_integer_range_set_unsigned_create());
		require(!bt_integer_range_set_unsigned_add_range(ranges, value, value));
		require(!bt_field_class_enumeration_unsigned_add_mapping(class, labels[value],
									 ranges));
		bt_integer_range_set_unsigned_put_ref(ranges);
	}
	return class;
}

static bt_field_class *field_class_new(bt_trace_class *trace_class,
				       const struct field_schema *field)
{
	switch (field->type) {
	case FIELD_SIGNED:
		return allocated(bt_field_class_integer_signed_create(trace_class));
	case FIELD_ENUM:
		return enumeration_new(trace_class, field->labels);
	case FIELD_TEXT:
		return allocated(bt_field_class_string_create(trace_class));
	default:
		return allocated(bt_field_class_integer_unsigned_create(trace_class));
	}
}

bt_event_class *event_class_add(bt_stream_class *stream_class, const struct event_schema *schema)
{
	bt_trace_class *trace_class = bt_stream_class_borrow_trace_class(stream_class);
	bt_field_class *payload = allocated(bt_field_class_structure_create(trace_class));
	for (const struct field_schema *field = schema->fields; field->name; field++) {
		bt_field_class *member = field_class_new(trace_class, field);
		require(!bt_field_class_structure_append_member(payload, field->name, member));
		bt_field_class_put_ref(member);
	}

	bt_event_class *class = allocated(bt_event_class_create(stream_class));
	require(!bt_event_class_set_name(class, schema->name));
	require(!bt_event_class_set_payload_field_class(class, payload));
	bt_field_class_put_ref(payload);
	bt_event_class_put_ref(class);
	return class;
}

void event_fill(bt_event *event, const struct event_schema *schema, const void *values)
{
	bt_field *payload = bt_event_borrow_payload_field(event);
	for (uint64_t i = 0; schema->fields[i].name; i++) {
		bt_field *field = bt_field_structure_borrow_member_field_by_index(payload, i);
		const void *value = (const char *)values + schema->fields[i].offset;
		if (schema->fields[i].type == FIELD_TEXT) {
			const char *text = *(const char *const *)value;
			require(!bt_field_string_set_value(field,
							   text && *text ? text : TEXT_UNKNOWN));
		} else if (schema->fields[i].type == FIELD_SIGNED) {
			bt_field_integer_signed_set_value(field, *(const int64_t *)value);
		} else {
			bt_field_integer_unsigned_set_value(field, *(const uint64_t *)value);
		}
	}
}
