#include "plugin/cli/read/packets.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_HEADER_BYTES 84
#define MAX_PACKET_BITS (UINT64_C(8) << 32)
#define INDEX_HEADER_BYTES 16

/* Each header starts with the magic, a UUID, and the ids of the stream class and the stream. */
static const struct packet_layout layouts[] = {
	{ 84, .content_size_at = 48, .packet_size_at = 56, .sequence_at = 64 }, /* LTTng */
	{ 52, .content_size_at = 44, .packet_size_at = 36 },			/* sink.ctf.fs */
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

static void walk(int file, uint64_t expected_bytes, struct stream_extent *extent)
{
	const struct packet_layout *layout = extent->layout;
	while (extent->whole_bytes < extent->file_bytes) {
		struct header header = read_header(file, extent->whole_bytes);
		if (!layout || !fits(&header, layout)) {
			/* A host that crashed leaves zeros where it had yet to write. */
			bool blank = layout && field(&header, 0) == 0;
			bool stub = header.length < MAX_HEADER_BYTES && has_magic(&header) &&
				    (layout || expected_bytes);
			extent->cut = blank || stub;
			return;
		}
		uint64_t left = extent->file_bytes - extent->whole_bytes;
		uint64_t packet_bytes = field(&header, layout->packet_size_at) / 8;
		if (packet_bytes > left) {
			extent->cut = true;
			extent->tail_bytes = MIN(left, field(&header, layout->content_size_at) / 8);
			return;
		}
		extent->whole_bytes += packet_bytes;
	}
	extent->cut = expected_bytes > extent->file_bytes;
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
		/* A rotated chunk also starts at a later sequence number, but has an index. */
		extent.from_ring = !expected_bytes && extent.layout && extent.layout->sequence_at &&
				   field(&first, extent.layout->sequence_at) > 0;
		walk(file, expected_bytes, &extent);
	}
	close(file);
	return extent;
}

bool packets_end_at(int file, const struct packet_layout *layout, uint64_t offset, uint64_t bytes)
{
	uint64_t bits = bytes * 8;
	return pwrite(file, &bits, sizeof(bits), (off_t)(offset + layout->content_size_at)) > 0 &&
	       pwrite(file, &bits, sizeof(bits), (off_t)(offset + layout->packet_size_at)) > 0 &&
	       ftruncate(file, (off_t)(offset + bytes)) == 0;
}
