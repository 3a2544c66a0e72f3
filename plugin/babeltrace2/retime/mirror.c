#include "plugin/babeltrace2/retime/mirror.h"

#include "plugin/babeltrace2/discards.h"
#include "plugin/babeltrace2/event_writer.h"
#include "plugin/babeltrace2/retime/field_copy.h"

struct mirror {
	bt_self_message_iterator *self; /* weak */
	/* Originals -> copies, both owned. */
	GHashTable *traces, *clocks, *streams;
	GHashTable *packets; /* the copy of a stream, weak -> its open packet, owned */
	/* The classes of traces, streams, events and fields: originals -> copies, both weak. */
	GHashTable *classes;
	struct discards discards;
};

struct mirror *mirror_new(bt_self_message_iterator *self)
{
	GDestroyNotify put_trace = (GDestroyNotify)bt_trace_put_ref;
	GDestroyNotify put_clock = (GDestroyNotify)bt_clock_class_put_ref;
	GDestroyNotify put_stream = (GDestroyNotify)bt_stream_put_ref;
	struct mirror *mirror = g_new(struct mirror, 1);
	*mirror = (struct mirror){
		.self = self,
		.traces = g_hash_table_new_full(NULL, NULL, put_trace, put_trace),
		.clocks = g_hash_table_new_full(NULL, NULL, put_clock, put_clock),
		.streams = g_hash_table_new_full(NULL, NULL, put_stream, put_stream),
		.packets =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)bt_packet_put_ref),
		.classes = g_hash_table_new(NULL, NULL),
	};
	return mirror;
}

void mirror_free(struct mirror *mirror)
{
	discards_clear(&mirror->discards);
	g_hash_table_unref(mirror->classes);
	g_hash_table_unref(mirror->packets);
	g_hash_table_unref(mirror->streams);
	g_hash_table_unref(mirror->clocks);
	g_hash_table_unref(mirror->traces);
	g_free(mirror);
}

bt_trace *mirror_trace(struct mirror *mirror, const bt_trace *trace)
{
	bt_trace *copy = g_hash_table_lookup(mirror->traces, trace);
	if (copy)
		return copy;
	const bt_trace_class *original = bt_trace_borrow_class_const(trace);
	bt_trace_class *class = g_hash_table_lookup(mirror->classes, original);
	bt_trace_class_get_ref(class);
	if (!class)
		class = allocated(bt_trace_class_create(
			bt_self_message_iterator_borrow_component(mirror->self)));
	g_hash_table_insert(mirror->classes, (void *)original, class);
	copy = allocated(bt_trace_create(class));
	bt_trace_class_put_ref(class);
	if (bt_trace_get_name(trace))
		require(!bt_trace_set_name(copy, bt_trace_get_name(trace)));
	for (uint64_t i = 0; i < bt_trace_get_environment_entry_count(trace); i++) {
		const char *name;
		const bt_value *value;
		bt_trace_borrow_environment_entry_by_index_const(trace, i, &name, &value);
		if (bt_value_is_string(value))
			require(!bt_trace_set_environment_entry_string(copy, name,
								       bt_value_string_get(value)));
		else
			require(!bt_trace_set_environment_entry_integer(
				copy, name, bt_value_integer_signed_get(value)));
	}
	bt_trace_get_ref(trace);
	g_hash_table_insert(mirror->traces, (void *)trace, copy);
	return copy;
}

static void copy_precision_and_identity(bt_clock_class *copy, const bt_clock_class *clock)
{
#if BUILD_MIP_VERSION > 0
	if (bt_clock_class_get_graph_mip_version(clock) > 0) {
		uint64_t precision;
		if (bt_clock_class_get_opt_precision(clock, &precision))
			bt_clock_class_set_precision(copy, precision);
		if (bt_clock_class_get_graph_mip_version(copy) > 0 && bt_clock_class_get_uid(clock))
			require(!bt_clock_class_set_uid(copy, bt_clock_class_get_uid(clock)));
		return;
	}
#endif
	bt_clock_class_set_precision(copy, bt_clock_class_get_precision(clock));
	if (bt_clock_class_get_uuid(clock))
		bt_clock_class_set_uuid(copy, bt_clock_class_get_uuid(clock));
}

bt_clock_class *mirror_clock(struct mirror *mirror, const bt_clock_class *clock)
{
	bt_clock_class *copy = g_hash_table_lookup(mirror->clocks, clock);
	if (copy)
		return copy;
	copy = allocated(
		bt_clock_class_create(bt_self_message_iterator_borrow_component(mirror->self)));
	int64_t seconds;
	uint64_t cycles;
	bt_clock_class_get_offset(clock, &seconds, &cycles);
	bt_clock_class_set_frequency(copy, bt_clock_class_get_frequency(clock));
	bt_clock_class_set_offset(copy, seconds, cycles);
	bt_clock_class_set_origin_is_unix_epoch(copy, bt_clock_class_origin_is_unix_epoch(clock));
	copy_precision_and_identity(copy, clock);
	if (bt_clock_class_get_name(clock))
		require(!bt_clock_class_set_name(copy, bt_clock_class_get_name(clock)));
	if (bt_clock_class_get_description(clock))
		require(!bt_clock_class_set_description(copy,
							bt_clock_class_get_description(clock)));
	bt_clock_class_get_ref(clock);
	g_hash_table_insert(mirror->clocks, (void *)clock, copy);
	return copy;
}

/* NULL for a scope that is absent. */
static bt_field_class *copy_scope(const struct copy_context *context, const bt_field_class *scope)
{
	return scope ? field_class_copy(context, scope) : NULL;
}

static bt_stream_class *mirror_stream_class(struct mirror *mirror, const bt_stream_class *class,
					    bt_trace_class *target)
{
	bt_stream_class *copy = allocated(bt_stream_class_create(target));
	bt_stream_class_put_ref(copy);
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(class);
	if (clock)
		require(!bt_stream_class_set_default_clock_class(copy,
								 mirror_clock(mirror, clock)));
	bt_stream_class_set_supports_packets(
		copy, bt_stream_class_supports_packets(class),
		bt_stream_class_packets_have_beginning_default_clock_snapshot(class),
		bt_stream_class_packets_have_end_default_clock_snapshot(class));
	bt_stream_class_set_supports_discarded_events(
		copy, bt_stream_class_supports_discarded_events(class),
		bt_stream_class_discarded_events_have_default_clock_snapshots(class));
	bt_stream_class_set_supports_discarded_packets(
		copy, bt_stream_class_supports_discarded_packets(class),
		bt_stream_class_discarded_packets_have_default_clock_snapshots(class));

	const struct copy_context context = { target, class, NULL, mirror->classes };
	g_autoptr(bt_field_class) packet = copy_scope(
		&context, bt_stream_class_borrow_packet_context_field_class_const(class));
	require(!packet || !bt_stream_class_set_packet_context_field_class(copy, packet));
	g_autoptr(bt_field_class) common = copy_scope(
		&context, bt_stream_class_borrow_event_common_context_field_class_const(class));
	require(!common || !bt_stream_class_set_event_common_context_field_class(copy, common));
	g_hash_table_insert(mirror->classes, (void *)class, copy);
	return copy;
}

static bt_stream *mirror_stream(struct mirror *mirror, const bt_stream *stream)
{
	bt_stream *copy = g_hash_table_lookup(mirror->streams, stream);
	if (copy)
		return copy;
	bt_trace *trace = mirror_trace(mirror, bt_stream_borrow_trace_const(stream));
	const bt_stream_class *original = bt_stream_borrow_class_const(stream);
	bt_stream_class *class = g_hash_table_lookup(mirror->classes, original);
	if (!class)
		class = mirror_stream_class(mirror, original, bt_trace_borrow_class(trace));
	copy = allocated(bt_stream_create(class, trace));
	if (bt_stream_get_name(stream))
		require(!bt_stream_set_name(copy, bt_stream_get_name(stream)));
	bt_stream_get_ref(stream);
	g_hash_table_insert(mirror->streams, (void *)stream, copy);
	return copy;
}

static bt_event_class *mirror_event_class(struct mirror *mirror, const bt_event_class *class,
					  bt_stream_class *target)
{
	bt_event_class *copy = g_hash_table_lookup(mirror->classes, class);
	if (copy)
		return copy;
	copy = allocated(bt_event_class_create(target));
	bt_event_class_put_ref(copy);
	if (bt_event_class_get_name(class))
		require(!bt_event_class_set_name(copy, bt_event_class_get_name(class)));
	if (bt_event_class_get_emf_uri(class))
		require(!bt_event_class_set_emf_uri(copy, bt_event_class_get_emf_uri(class)));
	bt_event_class_log_level level;
	if (bt_event_class_get_log_level(class, &level) == BT_PROPERTY_AVAILABILITY_AVAILABLE)
		bt_event_class_set_log_level(copy, level);

	const struct copy_context context = { bt_stream_class_borrow_trace_class(target),
					      bt_event_class_borrow_stream_class_const(class),
					      class, mirror->classes };
	g_autoptr(bt_field_class) specific = copy_scope(
		&context, bt_event_class_borrow_specific_context_field_class_const(class));
	require(!specific || !bt_event_class_set_specific_context_field_class(copy, specific));
	g_autoptr(bt_field_class) payload =
		copy_scope(&context, bt_event_class_borrow_payload_field_class_const(class));
	require(!payload || !bt_event_class_set_payload_field_class(copy, payload));
	g_hash_table_insert(mirror->classes, (void *)class, copy);
	return copy;
}

const bt_stream *message_stream(const bt_message *message)
{
	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return bt_event_borrow_stream_const(bt_message_event_borrow_event_const(message));
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		return bt_message_stream_beginning_borrow_stream_const(message);
	case BT_MESSAGE_TYPE_STREAM_END:
		return bt_message_stream_end_borrow_stream_const(message);
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		return bt_packet_borrow_stream_const(
			bt_message_packet_beginning_borrow_packet_const(message));
	case BT_MESSAGE_TYPE_PACKET_END:
		return bt_packet_borrow_stream_const(
			bt_message_packet_end_borrow_packet_const(message));
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		return bt_message_discarded_events_borrow_stream_const(message);
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		return bt_message_discarded_packets_borrow_stream_const(message);
	default:
		return NULL;
	}
}

const bt_clock_snapshot *message_time(const bt_message *message)
{
	const bt_stream_class *class = bt_stream_borrow_class_const(message_stream(message));
	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		if (bt_stream_class_borrow_default_clock_class_const(class))
			return bt_message_event_borrow_default_clock_snapshot_const(message);
		break;
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		if (bt_stream_class_packets_have_beginning_default_clock_snapshot(class))
			return bt_message_packet_beginning_borrow_default_clock_snapshot_const(
				message);
		break;
	case BT_MESSAGE_TYPE_PACKET_END:
		if (bt_stream_class_packets_have_end_default_clock_snapshot(class))
			return bt_message_packet_end_borrow_default_clock_snapshot_const(message);
		break;
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		if (bt_stream_class_discarded_events_have_default_clock_snapshots(class))
			return bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(
				message);
		break;
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		if (bt_stream_class_discarded_packets_have_default_clock_snapshots(class))
			return bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(
				message);
		break;
	default:
		break;
	}
	return NULL;
}

/* In the functions below, `time` points to the message's clock value, or is NULL. */

static bt_message *mirror_event(struct mirror *mirror, const bt_message *message, bt_stream *stream,
				const uint64_t *time)
{
	const bt_event *event = bt_message_event_borrow_event_const(message);
	const bt_event_class *class = mirror_event_class(mirror, bt_event_borrow_class_const(event),
							 bt_stream_borrow_class(stream));
	const bt_packet *packet = g_hash_table_lookup(mirror->packets, stream);
	bt_message *copy;
	if (packet)
		copy = time ? bt_message_event_create_with_packet_and_default_clock_snapshot(
				      mirror->self, class, packet, *time)
			    : bt_message_event_create_with_packet(mirror->self, class, packet);
	else
		copy = time ? bt_message_event_create_with_default_clock_snapshot(
				      mirror->self, class, stream, *time)
			    : bt_message_event_create(mirror->self, class, stream);
	bt_event *target = bt_message_event_borrow_event(allocated(copy));
	field_copy(bt_event_borrow_common_context_field(target),
		   bt_event_borrow_common_context_field_const(event));
	field_copy(bt_event_borrow_specific_context_field(target),
		   bt_event_borrow_specific_context_field_const(event));
	field_copy(bt_event_borrow_payload_field(target),
		   bt_event_borrow_payload_field_const(event));
	return copy;
}

static bt_message *begin_packet(struct mirror *mirror, const bt_message *message, bt_stream *stream,
				const uint64_t *time)
{
	bt_packet *packet = allocated(bt_packet_create(stream));
	g_hash_table_insert(mirror->packets, stream, packet);
	field_copy(bt_packet_borrow_context_field(packet),
		   bt_packet_borrow_context_field_const(
			   bt_message_packet_beginning_borrow_packet_const(message)));
	return time ? bt_message_packet_beginning_create_with_default_clock_snapshot(mirror->self,
										     packet, *time)
		    : bt_message_packet_beginning_create(mirror->self, packet);
}

static bt_message *end_packet(struct mirror *mirror, bt_stream *stream, const uint64_t *time)
{
	const bt_packet *packet = g_hash_table_lookup(mirror->packets, stream);
	return time ? bt_message_packet_end_create_with_default_clock_snapshot(mirror->self, packet,
									       *time)
		    : bt_message_packet_end_create(mirror->self, packet);
}

static bt_message *mirror_discarded_events(struct mirror *mirror, const bt_message *message,
					   bt_stream *stream, const uint64_t *time, uint64_t count)
{
	bt_message *copy = allocated(
		time ? bt_message_discarded_events_create_with_default_clock_snapshots(
			       mirror->self, stream, *time,
			       bt_clock_snapshot_get_value(
				       bt_message_discarded_events_borrow_end_default_clock_snapshot_const(
					       message)))
		     : bt_message_discarded_events_create(mirror->self, stream));
	if (count)
		bt_message_discarded_events_set_count(copy, count);
	return copy;
}

static bt_message *mirror_discarded_packets(struct mirror *mirror, const bt_message *message,
					    bt_stream *stream, const uint64_t *time, uint64_t count)
{
	bt_message *copy = allocated(
		time ? bt_message_discarded_packets_create_with_default_clock_snapshots(
			       mirror->self, stream, *time,
			       bt_clock_snapshot_get_value(
				       bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(
					       message)))
		     : bt_message_discarded_packets_create(mirror->self, stream));
	if (count)
		bt_message_discarded_packets_set_count(copy, count);
	return copy;
}

bt_message *mirror_message(struct mirror *mirror, const bt_message *message)
{
	bt_stream *stream = mirror_stream(mirror, message_stream(message));
	const bt_clock_snapshot *snapshot = message_time(message);
	uint64_t value = snapshot ? bt_clock_snapshot_get_value(snapshot) : 0;
	const uint64_t *time = snapshot ? &value : NULL;
	uint64_t count;
	bool lost = discards_take(&mirror->discards, message, &count);
	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return mirror_event(mirror, message, stream, time);
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		return allocated(begin_packet(mirror, message, stream, time));
	case BT_MESSAGE_TYPE_PACKET_END:
		return allocated(end_packet(mirror, stream, time));
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		return lost ? mirror_discarded_events(mirror, message, stream, time, count) : NULL;
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		return lost ? mirror_discarded_packets(mirror, message, stream, time, count) : NULL;
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		return allocated(bt_message_stream_beginning_create(mirror->self, stream));
	default:
		return allocated(bt_message_stream_end_create(mirror->self, stream));
	}
}
