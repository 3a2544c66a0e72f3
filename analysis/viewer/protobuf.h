/* Appends fields in the wire format of Protocol Buffers. */
#pragma once

#include <glib.h>
#include <stdint.h>

void protobuf_number(GString *message, unsigned field, uint64_t value);
void protobuf_fixed64(GString *message, unsigned field, uint64_t value);
void protobuf_double(GString *message, unsigned field, double value);
void protobuf_text(GString *message, unsigned field, const char *text);

/* What is appended between the two is a nested message. Closing takes what opening returned. */
size_t protobuf_open(GString *message, unsigned field);
void protobuf_close(GString *message, size_t start);
