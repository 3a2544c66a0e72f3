#include "plugin/cli/read/notes.h"

#include <inttypes.h>
#include <string.h>

#include "plugin/cli/base/trace_folder.h"
#include "plugin/cli/read/packets.h"
#include "plugin/cli/read/repair.h"
#include "plugin/cli/read/scan.h"

/* How far to search for a pid. A process writes its pid when it starts and every second after. */
#define EVENTS_SEARCHED 200000

#define LABEL(constant, value, label) "\"" label "\" = " #value ", "

/* clang-format off */
#define METADATA "/* CTF 1.8 */\n" \
	"typealias integer { size = 8; align = 8; signed = false; } := u8;\n" \
	"typealias integer { size = 32; align = 8; signed = false; } := u32;\n" \
	"typealias integer { size = 64; align = 8; signed = false; } := u64;\n" \
	"trace { major = 1; minor = 8; byte_order = le;\n" \
	"  packet.header := struct { u32 magic; }; };\n" \
	"env { hostname = \"%s\"; tracer_name = \"cutide\"; trace_name = \"notes\"; };\n" \
	"clock { name = notes; freq = 1000000000; offset = %" PRId64 "; absolute = true; };\n" \
	"typealias integer { size = 64; align = 8; map = clock.notes.value; } := time;\n" \
	"stream { event.header := struct { time timestamp; };\n" \
	"  packet.context := struct { time timestamp_begin; time timestamp_end; }; };\n" \
	"event { name = \"cutide:notice\"; fields := struct {\n" \
	"  u64 _process; enum : u8 { " NOTICE_KINDS(LABEL) "} _kind; string _text; }; };\n"
/* clang-format on */

GArray *notes_new(void)
{
	return g_array_new(false, false, sizeof(struct note));
}

void notes_add(GArray *notes, enum notice_kind kind, pid_t pid, const char *format, ...)
{
	struct note note = { kind, pid };
	va_list arguments;
	va_start(arguments, format);
	g_vsnprintf(note.text, sizeof(note.text), format, arguments);
	va_end(arguments);
	g_array_append_val(notes, note);
}

static void put(GString *stream, uint64_t value, gssize bytes)
{
	value = GUINT64_TO_LE(value);
	g_string_append_len(stream, (const char *)&value, bytes);
}

bool notes_write(const GArray *notes, const char *folder, const char *host, int64_t time_ns,
		 GError **error)
{
	g_autoptr(GString) stream = g_string_new(NULL);
	/*
	 * All timestamps are 0 and the clock's offset holds the time. A timeline is drawn into the
	 * trace whose clock starts first, and that must not be this one.
	 */
	put(stream, PACKET_MAGIC, 4);
	put(stream, 0, 8);
	put(stream, 0, 8);
	for (guint i = 0; i < notes->len; i++) {
		const struct note *note = &g_array_index(notes, struct note, i);
		put(stream, 0, 8);
		put(stream, note->process, 8);
		put(stream, note->kind, 1);
		g_string_append_len(stream, note->text, (gssize)strlen(note->text) + 1);
	}
	g_autofree char *quoted = g_strescape(host, NULL);
	g_autofree char *metadata = g_strdup_printf(METADATA, quoted, time_ns);
	g_autofree char *metadata_path = g_build_filename(folder, "metadata", NULL);
	g_autofree char *stream_path = g_build_filename(folder, "notices", NULL);
	/* Streams without their metadata would make the whole folder unreadable. */
	return g_file_set_contents(metadata_path, metadata, -1, error) &&
	       g_file_set_contents(stream_path, stream->str, (gssize)stream->len, error);
}

struct search {
	GArray *notes;
	struct event_info last;
	guint unmatched;
	uint64_t events;
};

static bool match_process(void *data, const struct event_info *event_info)
{
	struct search *search = data;
	if (event_info->process)
		search->last = *event_info;
	for (guint i = 0; event_info->pid && i < search->notes->len; i++) {
		struct note *note = &g_array_index(search->notes, struct note, i);
		if (!note->process && note->pid == event_info->pid) {
			note->process = event_info->process;
			search->unmatched--;
		}
	}
	return !search->last.process || (search->unmatched && ++search->events < EVENTS_SEARCHED);
}

bool notes_store(GArray *notes, const char *folder, GError **error)
{
	g_autoptr(Inputs) inputs =
		notes->len ? inputs_find((const char *[]){ folder, NULL }, NULL) : NULL;
	if (!inputs)
		return true;
	g_autoptr(Repaired) repaired = repair_inputs(inputs, error);
	if (!repaired)
		return false;

	struct search search = { notes };
	for (guint i = 0; i < notes->len; i++)
		search.unmatched += g_array_index(notes, struct note, i).pid != 0;
	for (guint i = 0; i < repaired->inputs.sources->len; i++)
		scan_events(repaired->inputs.sources->pdata[i], match_process, &search);
	if (!search.last.process)
		return true;
	for (guint i = 0; i < notes->len; i++) {
		struct note *note = &g_array_index(notes, struct note, i);
		note->process = note->process ? note->process : search.last.process;
	}
	g_autofree char *own = trace_folder_add(folder, "notes", error);
	return own && notes_write(notes, own, g_get_host_name(), search.last.time_ns, error);
}
