#include "plugin/babeltrace2/retime/stream_writer.h"

#include "plugin/babeltrace2/event_writer.h"

/* sink.ctf.fs holds a packet in memory, and readers seek by packets. */
#define EVENTS_PER_PACKET 4096

struct stream_writer {
	bt_self_message_iterator *self; /* weak */
	GQueue *queue;			/* weak */
	bt_stream *stream;
	bt_packet *packet;   /* NULL between packets */
	GHashTable *classes; /* schema -> event class, weak */
	int64_t offset_ns;
	uint64_t events;
};

static void send(struct stream_writer *writer, bt_message *message)
{
	g_queue_push_tail(writer->queue, allocated(message));
}

struct stream_writer *stream_writer_new(bt_self_message_iterator *self, GQueue *queue,
					bt_trace *trace, bt_clock_class *clock, int64_t offset_ns,
					const char *name)
{
	bt_stream_class *class = allocated(bt_stream_class_create(bt_trace_borrow_class(trace)));
	require(!bt_stream_class_set_default_clock_class(class, clock));
	bt_stream_class_set_supports_packets(class, true, true, true);
	struct stream_writer *writer = g_new(struct stream_writer, 1);
	*writer = (struct stream_writer){
		.self = self,
		.queue = queue,
		.stream = allocated(bt_stream_create(class, trace)),
		.classes = g_hash_table_new(NULL, NULL),
		.offset_ns = offset_ns,
	};
	bt_stream_class_put_ref(class);
	require(!bt_stream_set_name(writer->stream, name));
	return writer;
}

void stream_writer_free(struct stream_writer *writer)
{
	bt_packet_put_ref(writer->packet);
	bt_stream_put_ref(writer->stream);
	g_hash_table_unref(writer->classes);
	g_free(writer);
}

static uint64_t clock_value(const struct stream_writer *writer, int64_t time_ns)
{
	return time_ns > writer->offset_ns ? (uint64_t)time_ns - (uint64_t)writer->offset_ns : 0;
}

static void end_packet(struct stream_writer *writer, uint64_t time)
{
	send(writer, bt_message_packet_end_create_with_default_clock_snapshot(
			     writer->self, writer->packet, time));
	BT_PACKET_PUT_REF_AND_RESET(writer->packet);
}

void stream_writer_write(struct stream_writer *writer, int64_t time_ns,
			 const struct event_schema *schema, const void *values)
{
	uint64_t time = clock_value(writer, time_ns);
	if (writer->events++ == 0)
		send(writer, bt_message_stream_beginning_create(writer->self, writer->stream));
	if (!writer->packet) {
		writer->packet = allocated(bt_packet_create(writer->stream));
		send(writer, bt_message_packet_beginning_create_with_default_clock_snapshot(
				     writer->self, writer->packet, time));
	}
	bt_event_class *class = g_hash_table_lookup(writer->classes, schema);
	if (!class) {
		class = event_class_add(bt_stream_borrow_class(writer->stream), schema);
		g_hash_table_insert(writer->classes, (void *)schema, class);
	}
	bt_message *message = bt_message_event_create_with_packet_and_default_clock_snapshot(
		writer->self, class, writer->packet, time);
	send(writer, message);
	event_fill(bt_message_event_borrow_event(message), schema, values);
	if (writer->events % EVENTS_PER_PACKET == 0)
		end_packet(writer, time);
}

void stream_writer_end(struct stream_writer *writer, int64_t time_ns)
{
	if (writer->packet)
		end_packet(writer, clock_value(writer, time_ns));
	if (writer->events > 0)
		send(writer, bt_message_stream_end_create(writer->self, writer->stream));
}
