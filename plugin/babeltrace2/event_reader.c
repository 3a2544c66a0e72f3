#include "plugin/babeltrace2/event_reader.h"

#include "analysis/base/error.h"
#include "analysis/base/pair_cache.h"
#include "plugin/babeltrace2/event_schema.h"

#define NS_PER_S INT64_C(1000000000)

enum access {
	ACCESS_UNSIGNED,
	ACCESS_SIGNED,
	ACCESS_STRING,
	ACCESS_COUNT
};

struct field_read {
	uint64_t member;
	size_t offset;
};

/* How to read the events of one class, worked out when the first arrives. */
struct plan {
	const bt_event_class *class; /* owned, so that its address is not used again */
	bool ours, timestamp_is_start;
	struct event blank; /* with its type and its clock's offset */
	GArray *reads[ACCESS_COUNT];
};

struct event_reader {
	GHashTable *plans; /* event class -> struct plan *, owned */
	struct pair_cache cache;
};

static void plan_free(void *data)
{
	struct plan *plan = data;
	bt_event_class_put_ref(plan->class);
	for (int access = 0; access < ACCESS_COUNT; access++)
		g_array_unref(plan->reads[access]);
	g_free(plan);
}

struct event_reader *event_reader_new(void)
{
	struct event_reader *reader = g_new0(struct event_reader, 1);
	reader->plans = g_hash_table_new_full(NULL, NULL, NULL, plan_free);
	return reader;
}

void event_reader_free(struct event_reader *reader)
{
	g_hash_table_unref(reader->plans);
	g_free(reader);
}

static bool plan_clock(struct plan *plan, GError **error)
{
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
		bt_event_class_borrow_stream_class_const(plan->class));
	if (!clock) {
		plan->timestamp_is_start = false;
		return true;
	}
	int64_t seconds;
	uint64_t cycles;
	bt_clock_class_get_offset(clock, &seconds, &cycles);
	if (bt_clock_class_get_frequency(clock) == NS_PER_S &&
	    !__builtin_mul_overflow(seconds, NS_PER_S, &plan->blank.clock_offset_ns) &&
	    !__builtin_add_overflow(plan->blank.clock_offset_ns, cycles,
				    &plan->blank.clock_offset_ns))
		return true;
	return FAIL(error,
		    "the trace's clock does not count nanoseconds in 64 bits; record with LTTng's "
		    "default clock (unset LTTNG_UST_CLOCK_PLUGIN)");
}

static bool plan_field(struct plan *plan, uint64_t member, const struct field_schema *field,
		       bt_field_class_type type, GError **error)
{
	struct field_read read = { member, field->offset };
	bool text = field->type == FIELD_TEXT;
	if (text ? type != BT_FIELD_CLASS_TYPE_STRING
		 : !bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER))
		return FAIL(
			error,
			"field `%s` of event `%s` is not %s: the trace's metadata is damaged, or "
			"another program uses cutide's event names",
			field->name, event_schemas[plan->blank.type].name,
			text ? "a string" : "an integer");
	enum access access = ACCESS_UNSIGNED;
	if (text)
		access = ACCESS_STRING;
	else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		access = ACCESS_SIGNED;
	g_array_append_val(plan->reads[access], read);
	return true;
}

static bool plan_fields(struct plan *plan, GError **error)
{
	static const struct field_schema start = { "start_ns", FIELD_UNSIGNED,
						   offsetof(struct event, start_ns), NULL };
	const bt_field_class *payload =
		bt_event_class_borrow_payload_field_class_const(plan->class);
	uint64_t count = payload ? bt_field_class_structure_get_member_count(payload) : 0;
	for (uint64_t i = 0; i < count; i++) {
		const bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(payload, i);
		const char *name = bt_field_class_structure_member_get_name(member);
		const struct field_schema *field = event_schemas[plan->blank.type].fields;
		while (field->name && !g_str_equal(field->name, name))
			field++;
		if (plan->timestamp_is_start && g_str_equal(name, start.name)) {
			plan->timestamp_is_start = false;
			field = &start;
		}
		bt_field_class_type type = bt_field_class_get_type(
			bt_field_class_structure_member_borrow_field_class_const(member));
		if (field->name && !plan_field(plan, i, field, type, error))
			return false;
	}
	return true;
}

static bool is_from_lttng(const bt_event *event)
{
	const bt_value *tracer = bt_trace_borrow_environment_entry_value_by_name_const(
		bt_stream_borrow_trace_const(bt_event_borrow_stream_const(event)), "tracer_name");
	return tracer && bt_value_is_string(tracer) &&
	       g_str_equal(bt_value_string_get(tracer), "lttng-ust");
}

static struct plan *plan_new(const bt_event *first, GError **error)
{
	const bt_event_class *class = bt_event_borrow_class_const(first);
	struct plan *plan = g_new0(struct plan, 1);
	plan->class = class;
	bt_event_class_get_ref(class);
	for (int access = 0; access < ACCESS_COUNT; access++)
		plan->reads[access] = g_array_new(false, false, sizeof(struct field_read));
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT && !plan->ours; type++) {
		plan->ours =
			g_strcmp0(event_schemas[type].name, bt_event_class_get_name(class)) == 0;
		plan->blank.type = type;
		plan->timestamp_is_start = event_schemas[type].instant;
	}
	plan->blank.from_lttng = is_from_lttng(first);
	if (plan->ours && !(plan_clock(plan, error) && plan_fields(plan, error)))
		g_clear_pointer(&plan, plan_free);
	return plan;
}

#define FOR_EACH_READ(reads, read)                                             \
	for (const struct field_read *read = (void *)(reads)->data,            \
				     *end = read ? read + (reads)->len : NULL; \
	     read != end; read++)

static const bt_field *field_at(const bt_field *payload, const struct field_read *read)
{
	return bt_field_structure_borrow_member_field_by_index_const(payload, read->member);
}

/* The relay, if there is one, keeps the texts. */
static void read_fields(const struct plan *plan, const bt_field *payload, struct event *event,
			struct relay *relay)
{
	FOR_EACH_READ(plan->reads[ACCESS_UNSIGNED], read)
		G_STRUCT_MEMBER(uint64_t, event, read->offset) =
			bt_field_integer_unsigned_get_value(field_at(payload, read));
	FOR_EACH_READ(plan->reads[ACCESS_SIGNED], read)
		G_STRUCT_MEMBER(int64_t, event, read->offset) =
			bt_field_integer_signed_get_value(field_at(payload, read));
	FOR_EACH_READ(plan->reads[ACCESS_STRING], read) {
		const bt_field *field = field_at(payload, read);
		/* Babeltrace 2.0 gives an empty string the text of an earlier event. */
		if (bt_field_string_get_length(field) == 0)
			continue;
		const char *text = bt_field_string_get_value(field);
		G_STRUCT_MEMBER(const char *, event, read->offset) =
			relay ? relay_keep_text(relay, text) : text;
	}
}

static enum read_result read_event(struct event_reader *reader, const bt_message *message,
				   struct event *event, struct relay *relay, GError **error)
{
	const bt_event *source = bt_message_event_borrow_event_const(message);
	const bt_event_class *class = bt_event_borrow_class_const(source);
	struct plan *plan = pair_cache_lookup(&reader->cache, reader->plans, class);
	if (!plan) {
		plan = plan_new(source, error);
		if (!plan)
			return READ_FAILED;
		g_hash_table_insert(reader->plans, (void *)class, plan);
	}
	if (!plan->ours)
		return READ_FOREIGN;

	*event = plan->blank;
	if (plan->timestamp_is_start)
		event->start_ns = bt_clock_snapshot_get_value(
			bt_message_event_borrow_default_clock_snapshot_const(message));
	read_fields(plan, bt_event_borrow_payload_field_const(source), event, relay);
	return READ_OURS;
}

enum read_result event_reader_read(struct event_reader *reader, const bt_message *message,
				   struct event *event, GError **error)
{
	return read_event(reader, message, event, NULL, error);
}

enum read_result event_reader_read_into(struct event_reader *reader, const bt_message *message,
					struct relay *relay, GError **error)
{
	return read_event(reader, message, relay_next(relay), relay, error);
}
