#include "analysis/viewer/protobuf.h"

#include <string.h>

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_SIZED = 2,
};

static void insert_varint(GString *message, size_t at, uint64_t value)
{
	char bytes[10];
	gssize count = 0;
	for (; value >= 0x80; value >>= 7)
		bytes[count++] = (char)(value | 0x80);
	bytes[count++] = (char)value;
	g_string_insert_len(message, (gssize)at, bytes, count);
}

static void append_tag(GString *message, unsigned field, enum wire_type type)
{
	insert_varint(message, message->len, field << 3 | type);
}

void protobuf_number(GString *message, unsigned field, uint64_t value)
{
	append_tag(message, field, WIRE_VARINT);
	insert_varint(message, message->len, value);
}

void protobuf_fixed64(GString *message, unsigned field, uint64_t value)
{
	append_tag(message, field, WIRE_FIXED64);
	value = GUINT64_TO_LE(value);
	g_string_append_len(message, (const char *)&value, sizeof(value));
}

void protobuf_double(GString *message, unsigned field, double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof(bits));
	protobuf_fixed64(message, field, bits);
}

void protobuf_text(GString *message, unsigned field, const char *text)
{
	size_t start = protobuf_open(message, field);
	g_string_append(message, text);
	protobuf_close(message, start);
}

size_t protobuf_open(GString *message, unsigned field)
{
	append_tag(message, field, WIRE_SIZED);
	return message->len;
}

void protobuf_close(GString *message, size_t start)
{
	insert_varint(message, start, message->len - start);
}
