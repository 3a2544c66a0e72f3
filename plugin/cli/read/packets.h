/*
 * The packet headers of a CTF stream file, as LTTng and sink.ctf.fs lay them out. They tell
 * whether, and where, the file is cut off.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PACKET_MAGIC UINT32_C(0xc1fc1fc1)

struct packet_layout {
	unsigned header_bytes;
	unsigned content_size_at, packet_size_at, sequence_at, end_time_at, discards_at;
};

struct stream_extent {
	bool cut; /* a packet is cut, or the last are missing; the sizes below matter only then */
	bool from_ring;	  /* it is from a snapshot, and older packets had been overwritten */
	bool starts_late; /* it is from no snapshot, and lacks the first packets all the same */
	bool indexed;
	bool steps_back;     /* its counter of discarded events does */
	uint64_t end_cycles; /* the time at the end of LTTng's last whole packet */
	uint64_t file_bytes;
	uint64_t packets;     /* that are whole */
	uint64_t whole_bytes; /* of the packets before the cut */
	uint64_t tail_bytes;  /* of the cut packet's header and events; 0 if it has no event */
	const struct packet_layout *layout;
};

/* Whether Babeltrace2 would take that entry of a trace's folder for a stream. */
bool packets_is_stream(const char *folder, const char *name);

/* Raises the counter of discarded events in each packet of a file to its highest so far. */
bool packets_level_discards(int file, const struct packet_layout *layout);

/* A file that is no such stream, or is damaged in another way, is neither cut nor from a ring. */
struct stream_extent packets_measure(const char *folder, const char *name);

/* Makes the packet at `offset` of an open file end after `bytes`, and the file with it. */
bool packets_end_at(int file, const struct packet_layout *layout, uint64_t offset, uint64_t bytes);
