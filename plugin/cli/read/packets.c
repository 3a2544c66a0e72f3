#include "plugin/cli/read/packets.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_HEADER_BYTES 84
#define MAX_PACKET_BITS (UINT64_C(8) << 32)
#define INDEX_HEADER_BYTES 16
/* The magic, the UUID and the ids, which are the same in all packets of a stream. */
#define IDENTITY_BYTES 32
#define SEARCH_BYTES 65536

/* Each header starts with the magic, a UUID, and the ids of the stream class and the stream. */
static const struct packet_layout layouts[] = {
	{ 84, .content_size_at = 48, .packet_size_at = 56, .sequence_at = 64, .end_time_at = 40,
	  .discards_at = 72 },				     /* LTTng */
	{ 52, .content_size_at = 44, .packet_size_at = 36 }, /* sink.ctf.fs */
};

struct header {
	uint8_t bytes[MAX_HEADER_BYTES];
	size_t length;
};

static struct header read_header(int file, uint64_t offset)
{
	struct header header = { 0 };
	ssize_t length = pread(file, header.bytes, sizeof(header.bytes), (off_t)offset);
	header.length = length > 0 ? (size_t)length : 0;
	return header;
}

static uint64_t field(const struct header *header, unsigned at)
{
	uint64_t value;
	memcpy(&value, header->bytes + at, sizeof(value));
	return value;
}

static bool has_magic(const struct header *header)
{
	uint32_t magic = PACKET_MAGIC;
	return memcmp(header->bytes, &magic, MIN(header->length, sizeof(magic))) == 0;
}

static bool fits(const struct header *header, const struct packet_layout *layout)
{
	uint64_t content_bits = field(header, layout->content_size_at);
	uint64_t packet_bits = field(header, layout->packet_size_at);
	return header->length >= layout->header_bytes && has_magic(header) &&
	       content_bits / 8 >= layout->header_bytes && content_bits <= packet_bits &&
	       packet_bits % 8 == 0 && packet_bits <= MAX_PACKET_BITS;
}

/* Where LTTng's index says that the stream ends; 0 if it has none. */
static uint64_t indexed_bytes(const char *folder, const char *name)
{
	g_autofree char *path = g_strdup_printf("%s/index/%s.idx", folder, name);
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint32_t header[INDEX_HEADER_BYTES / 4] = { 0 };
	uint64_t last[2] = { 0 }; /* its offset in bytes and its size in bits */
	struct stat status;
	if (file >= 0 && fstat(file, &status) == 0 &&
	    read(file, header, sizeof(header)) == sizeof(header) && header[3]) {
		off_t entry_bytes = GUINT32_FROM_BE(header[3]);
		off_t entries = (status.st_size - INDEX_HEADER_BYTES) / entry_bytes;
		if (entries == 0 || pread(file, last, sizeof(last),
					  INDEX_HEADER_BYTES + (entries - 1) * entry_bytes) < 0)
			last[0] = last[1] = 0;
	}
	if (file >= 0)
		close(file);
	return GUINT64_FROM_BE(last[0]) + GUINT64_FROM_BE(last[1]) / 8;
}

/* Where in a stretch of the file a packet of the same stream as `header` starts; 0 if none does. */
static uint64_t find_packet(int file, const struct header *header, uint64_t from, uint64_t to)
{
	g_autofree char *bytes = g_malloc(SEARCH_BYTES + IDENTITY_BYTES);
	for (; from < to; from += SEARCH_BYTES) {
		ssize_t length = pread(file, bytes, SEARCH_BYTES + IDENTITY_BYTES, (off_t)from);
		if (length <= 0)
			break;
		const char *found = memmem(bytes, (size_t)length, header->bytes, IDENTITY_BYTES);
		if (found)
			return from + (uint64_t)(found - bytes) < to
				       ? from + (uint64_t)(found - bytes)
				       : 0;
	}
	return 0;
}

/*
 * How much of the packet at `offset` is in the file. When a disk is full for a while, LTTng writes
 * a part of one packet, and then goes on with the next.
 */
static uint64_t written_bytes(int file, const struct stream_extent *extent,
			      const struct header *header, const struct header *next)
{
	const struct packet_layout *layout = extent->layout;
	uint64_t offset = extent->whole_bytes;
	uint64_t end = MIN(extent->file_bytes, offset + field(header, layout->packet_size_at) / 8);
	if (!layout->sequence_at ||
	    (fits(next, layout) &&
	     field(next, layout->sequence_at) == field(header, layout->sequence_at) + 1))
		return end - offset;
	return (find_packet(file, header, offset + 1, end) ?: end) - offset;
}

static void walk(int file, uint64_t expected_bytes, struct stream_extent *extent)
{
	const struct packet_layout *layout = extent->layout;
	struct header next = read_header(file, 0);
	while (extent->whole_bytes < extent->file_bytes) {
		struct header header = next;
		if (!layout || !fits(&header, layout)) {
			/* A host that crashed leaves zeros where it had yet to write. */
			bool blank = layout && field(&header, 0) == 0;
			bool stub = header.length < MAX_HEADER_BYTES && has_magic(&header) &&
				    (layout || expected_bytes);
			extent->cut = blank || stub;
			return;
		}
		uint64_t packet_bytes = field(&header, layout->packet_size_at) / 8;
		next = read_header(file, extent->whole_bytes + packet_bytes);
		uint64_t left = written_bytes(file, extent, &header, &next);
		if (packet_bytes > left) {
			extent->cut = true;
			extent->tail_bytes = MIN(left, field(&header, layout->content_size_at) / 8);
			return;
		}
		extent->whole_bytes += packet_bytes;
		extent->packets++;
		if (layout->end_time_at)
			extent->end_cycles = field(&header, layout->end_time_at);
		extent->steps_back |=
			layout->discards_at && fits(&next, layout) &&
			field(&next, layout->discards_at) < field(&header, layout->discards_at);
	}
	extent->cut = expected_bytes > extent->file_bytes;
}

bool packets_is_stream(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	return name[0] != '.' && !g_str_equal(name, "metadata") &&
	       g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

struct stream_extent packets_measure(const char *folder, const char *name)
{
	struct stream_extent extent = { 0 };
	g_autofree char *path = g_build_filename(folder, name, NULL);
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file < 0)
		return extent;
	/* A running session writes a packet before its entry, so the index is read first. */
	uint64_t expected_bytes = indexed_bytes(folder, name);
	struct stat status;
	if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
		extent.file_bytes = status.st_size;
		struct header first = read_header(file, 0);
		for (size_t i = 0; !extent.layout && i < G_N_ELEMENTS(layouts); i++)
			extent.layout = fits(&first, &layouts[i]) ? &layouts[i] : NULL;
		bool late = extent.layout && extent.layout->sequence_at &&
			    field(&first, extent.layout->sequence_at) > 0;
		/* Only a snapshot has no index. */
		extent.indexed = expected_bytes > 0;
		extent.from_ring = late && !extent.indexed;
		extent.starts_late = late && extent.indexed;
		walk(file, expected_bytes, &extent);
	}
	close(file);
	return extent;
}

bool packets_level_discards(int file, const struct packet_layout *layout)
{
	uint64_t highest = 0;
	for (uint64_t offset = 0;;) {
		struct header header = read_header(file, offset);
		if (!fits(&header, layout))
			return true;
		uint64_t count = field(&header, layout->discards_at);
		if (count < highest && pwrite(file, &highest, sizeof(highest),
					      (off_t)(offset + layout->discards_at)) < 0)
			return false;
		highest = MAX(highest, count);
		offset += field(&header, layout->packet_size_at) / 8;
	}
}

bool packets_end_at(int file, const struct packet_layout *layout, uint64_t offset, uint64_t bytes)
{
	uint64_t bits = bytes * 8;
	return pwrite(file, &bits, sizeof(bits), (off_t)(offset + layout->content_size_at)) > 0 &&
	       pwrite(file, &bits, sizeof(bits), (off_t)(offset + layout->packet_size_at)) > 0 &&
	       ftruncate(file, (off_t)(offset + bytes)) == 0;
}
