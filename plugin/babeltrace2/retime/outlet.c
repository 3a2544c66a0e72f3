#include "plugin/babeltrace2/retime/outlet.h"

#include "plugin/babeltrace2/event_writer.h"

/* sink.ctf.fs holds a packet in memory, and readers seek by packets. */
#define EVENTS_PER_PACKET 4096

struct outlet {
	bt_self_message_iterator *self; /* weak */
	GQueue *queue;			/* weak */
	bt_stream *stream;
	bt_packet *packet;   /* NULL between packets */
	GHashTable *classes; /* schema -> event class, weak */
	int64_t offset_ns;
	uint64_t events;
};

static void send(struct outlet *outlet, bt_message *message)
{
	g_queue_push_tail(outlet->queue, allocated(message));
}

struct outlet *outlet_new(bt_self_message_iterator *self, GQueue *queue, bt_trace *trace,
			  bt_clock_class *clock, int64_t offset_ns, const char *name)
{
	bt_stream_class *class = allocated(bt_stream_class_create(bt_trace_borrow_class(trace)));
	require(!bt_stream_class_set_default_clock_class(class, clock));
	bt_stream_class_set_supports_packets(class, true, true, true);
	struct outlet *outlet = g_new(struct outlet, 1);
	*outlet = (struct outlet){
		.self = self,
		.queue = queue,
		.stream = allocated(bt_stream_create(class, trace)),
		.classes = g_hash_table_new(NULL, NULL),
		.offset_ns = offset_ns,
	};
	bt_stream_class_put_ref(class);
	require(!bt_stream_set_name(outlet->stream, name));
	return outlet;
}

void outlet_free(struct outlet *outlet)
{
	bt_packet_put_ref(outlet->packet);
	bt_stream_put_ref(outlet->stream);
	g_hash_table_unref(outlet->classes);
	g_free(outlet);
}

static uint64_t clock_value(const struct outlet *outlet, int64_t time_ns)
{
	return time_ns > outlet->offset_ns ? (uint64_t)time_ns - (uint64_t)outlet->offset_ns : 0;
}

static void end_packet(struct outlet *outlet, uint64_t time)
{
	send(outlet, bt_message_packet_end_create_with_default_clock_snapshot(
			     outlet->self, outlet->packet, time));
	BT_PACKET_PUT_REF_AND_RESET(outlet->packet);
}

void outlet_write(struct outlet *outlet, int64_t time_ns, const struct event_schema *schema,
		  const void *values)
{
	uint64_t time = clock_value(outlet, time_ns);
	if (outlet->events++ == 0)
		send(outlet, bt_message_stream_beginning_create(outlet->self, outlet->stream));
	if (!outlet->packet) {
		outlet->packet = allocated(bt_packet_create(outlet->stream));
		send(outlet, bt_message_packet_beginning_create_with_default_clock_snapshot(
				     outlet->self, outlet->packet, time));
	}
	bt_event_class *class = g_hash_table_lookup(outlet->classes, schema);
	if (!class) {
		class = event_class_add(bt_stream_borrow_class(outlet->stream), schema);
		g_hash_table_insert(outlet->classes, (void *)schema, class);
	}
	bt_message *message = bt_message_event_create_with_packet_and_default_clock_snapshot(
		outlet->self, class, outlet->packet, time);
	send(outlet, message);
	event_fill(bt_message_event_borrow_event(message), schema, values);
	if (outlet->events % EVENTS_PER_PACKET == 0)
		end_packet(outlet, time);
}

void outlet_end(struct outlet *outlet, int64_t time_ns)
{
	if (outlet->packet)
		end_packet(outlet, clock_value(outlet, time_ns));
	if (outlet->events > 0)
		send(outlet, bt_message_stream_end_create(outlet->self, outlet->stream));
}
