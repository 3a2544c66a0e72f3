#include "plugin/cli/read/repair.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "analysis/base/units.h"
#include "plugin/cli/base/folders.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/base/trace_folder.h"
#include "plugin/cli/read/diagnose.h"
#include "plugin/cli/read/notes.h"
#include "plugin/cli/read/packets.h"
#include "plugin/cli/read/rings.h"
#include "plugin/cli/read/scan.h"

/* Most events are shorter, so the search for the last one's end starts this close to the cut. */
#define USUAL_EVENT_BYTES 128
/* When a session stops, LTTng ends each stream with a packet, all well within this time. */
#define STOP_CYCLES UINT64_C(1000000000)

static bool cannot_copy(const char *path, GError **error)
{
	return FAIL(error,
		    "%s needs repair, and no copy of it could be made in %s: %s. Set TMPDIR to a "
		    "folder with room for it",
		    path, g_get_tmp_dir(), g_strerror(errno));
}

static char *new_folder(struct repaired *repaired, GError **error)
{
	if (!repaired->scratch)
		repaired->scratch = g_dir_make_tmp("cutide-mended-XXXXXX", error);
	return repaired->scratch ? trace_folder_add(repaired->scratch, "trace", error) : NULL;
}

static bool link_into(const char *folder, const char *name, const char *target)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	return symlink(target, path) == 0;
}

static bool link_original(const char *replacement, const char *folder, const char *name)
{
	g_autofree char *here = g_get_current_dir();
	g_autofree char *target =
		g_build_filename(g_path_is_absolute(folder) ? "/" : here, folder, name, NULL);
	return link_into(replacement, name, target);
}

/*
 * Makes an empty, unlinked file and a link to it, so that it takes no room once this process has
 * gone, however it ends. -1 on failure.
 */
static int new_file(struct repaired *repaired, const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file < 0)
		return -1;
	g_array_append_val(repaired->files, file);
	g_autofree char *target = g_strdup_printf("/proc/self/fd/%d", file);
	return unlink(path) == 0 && link_into(folder, name, target) ? file : -1;
}

static bool copy_start(int to, const char *path, uint64_t offset, uint64_t bytes)
{
	int from = open(path, O_RDONLY | O_CLOEXEC);
	if (from < 0)
		return false;
	off_t at = (off_t)offset, end = (off_t)(offset + bytes);
	lseek(to, 0, SEEK_SET);
	while (at < end && sendfile(to, from, &at, (size_t)(end - at)) > 0)
		;
	close(from);
	return at == end;
}

/* A trace that holds only the cut packet, to try different lengths of it on the decoder. */
struct trial {
	struct source source;
	const struct stream_extent *extent;
	const char *original;
	int file;
};

static bool count_event(void *count, G_GNUC_UNUSED const struct event_info *event_info)
{
	++*(uint64_t *)count;
	return true;
}

static uint64_t events_within(const struct trial *trial, uint64_t bytes, bool *whole)
{
	uint64_t count = 0;
	*whole = copy_start(trial->file, trial->original, trial->extent->whole_bytes, bytes) &&
		 packets_end_at(trial->file, trial->extent->layout, 0, bytes) &&
		 scan_events(&trial->source, count_event, &count);
	return count;
}

/*
 * The size of the cut packet up to the end of its last whole event; 0 if it has none. The decoder
 * does not tell where events end, so this searches for the least size that gives as many events.
 */
static uint64_t end_of_events(const struct trial *trial)
{
	uint64_t enough = trial->extent->tail_bytes, least = trial->extent->layout->header_bytes;
	bool whole = false, ignored = false;
	uint64_t events = events_within(trial, enough, &whole);
	for (uint64_t stride = USUAL_EVENT_BYTES; events > 0 && !whole && enough > least + 1;
	     stride *= 2) {
		uint64_t bytes = enough - MIN(stride, (enough - least) / 2);
		if (events_within(trial, bytes, &ignored) == events) {
			enough = bytes;
			whole = ignored;
		} else {
			least = bytes;
		}
	}
	return whole && events > 0 ? enough : 0;
}

static bool repair_stream(struct repaired *repaired, const struct source *source,
			  const char *folder, const char *name, const struct stream_extent *extent,
			  const char *replacement, GError **error)
{
	g_autofree char *original = g_build_filename(folder, name, NULL);
	if (extent->cut)
		g_ptr_array_add(repaired->cut, g_strdup(original));
	uint64_t tail_bytes = 0;
	if (extent->tail_bytes) {
		g_autofree char *trial_folder = new_folder(repaired, error);
		if (!trial_folder)
			return false;
		g_autoptr(GPtrArray) paths = g_ptr_array_new();
		g_ptr_array_add(paths, trial_folder);
		struct trial trial = { { .reader = source->reader, .paths = paths },
				       extent,
				       original,
				       new_file(repaired, trial_folder, name) };
		if (trial.file < 0 || !link_original(trial_folder, folder, "metadata"))
			return cannot_copy(original, error);
		tail_bytes = end_of_events(&trial);
	}
	int file = new_file(repaired, replacement, name);
	return (file >= 0 && copy_start(file, original, 0, extent->whole_bytes + tail_bytes) &&
		(!tail_bytes ||
		 packets_end_at(file, extent->layout, extent->whole_bytes, tail_bytes)) &&
		(!extent->steps_back || packets_level_discards(file, extent->layout))) ||
	       cannot_copy(original, error);
}

struct damage {
	GArray *notes;
	bool from_ring;
	bool ends_unevenly;
	bool explained; /* some folder has the trace's start, or is known not to need it */
};

/* As LTTng names a chunk of a rotated session: by its times and its number. */
static bool is_in_chunk(const char *folder)
{
	g_autofree char *real = realpath(folder, NULL);
	return g_regex_match_simple("/\\d{8}T\\d{6}[-+]\\d{4}-[^/]*\\d/", real ?: folder,
				    G_REGEX_RAW, 0);
}

/* A channel with a limit on its files' size numbers them, and may overwrite the first. */
static bool is_numbered(const char *stream)
{
	return g_regex_match_simple("_\\d+_\\d+$", stream, G_REGEX_RAW, 0);
}

static void note_missing_streams(const char *folder, GArray *notes)
{
	g_autofree char *index = g_build_filename(folder, "index", NULL);
	g_autoptr(GDir) dir = g_dir_open(index, 0, NULL);
	for (const char *entry; dir && (entry = g_dir_read_name(dir));) {
		if (entry[0] == '.' || !g_str_has_suffix(entry, ".idx"))
			continue;
		g_autofree char *name = g_strndup(entry, strlen(entry) - strlen(".idx"));
		if (!packets_is_stream(folder, name))
			notes_add(notes, NOTICE_INCOMPLETE, 0,
				  "The trace's file %s is missing, and its events with it. Copy "
				  "the whole folder again.",
				  name);
	}
}

/* Babeltrace 2.1 passes over a step back, and then counts the same events again. */
static bool needs_repair(const struct stream_extent *extent)
{
	return extent->cut || (extent->steps_back && bt_get_maximal_mip_version() > 0);
}

/* If one of its streams needs repair, makes a replacement folder and sets `*folder` to that. */
static bool repair_folder(struct repaired *repaired, const struct source *source, char **folder,
			  struct damage *damage, GError **error)
{
	g_autoptr(GDir) dir = g_dir_open(*folder, 0, NULL);
	g_autoptr(GPtrArray) intact = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(intact, g_strdup("metadata"));
	g_autofree char *replacement = NULL;
	note_missing_streams(*folder, damage->notes);
	bool starts_late = false, cut = false;
	uint64_t first_end = UINT64_MAX, last_end = 0;
	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		if (!packets_is_stream(*folder, name))
			continue;
		struct stream_extent extent = packets_measure(*folder, name);
		damage->from_ring |= extent.from_ring;
		starts_late |= extent.starts_late && !is_numbered(name);
		cut |= extent.cut;
		if (extent.indexed && extent.end_cycles && !is_numbered(name)) {
			first_end = MIN(first_end, extent.end_cycles);
			last_end = MAX(last_end, extent.end_cycles);
		}
		if (!needs_repair(&extent)) {
			g_ptr_array_add(intact, g_strdup(name));
			continue;
		}
		replacement = replacement ? replacement : new_folder(repaired, error);
		if (!replacement ||
		    !repair_stream(repaired, source, *folder, name, &extent, replacement, error))
			return false;
		if (!extent.cut)
			continue;
		notes_add(
			damage->notes, NOTICE_INCOMPLETE, 0,
			"The trace's file %s is cut off after %s, as by a full disk, a crash or an "
			"unfinished copy. The events after the cut are missing.",
			name, bytes_text((int64_t)(extent.whole_bytes + extent.tail_bytes)).text);
	}
	damage->explained |= !starts_late || is_in_chunk(*folder);
	damage->ends_unevenly |= !cut && last_end > first_end &&
				 last_end - first_end > STOP_CYCLES && !is_in_chunk(*folder);
	for (guint i = 0; replacement && i < intact->len; i++) {
		if (!link_original(replacement, *folder, intact->pdata[i]))
			return cannot_copy(*folder, error);
	}
	if (replacement) {
		g_free(*folder);
		*folder = g_steal_pointer(&replacement);
	}
	return true;
}

static bool add_notes(struct repaired *repaired, const struct source *source, GArray *notes,
		      const char *original, GError **error)
{
	struct event_info first = scan_first_of_ours(source);
	if (!first.process)
		return FAIL(error,
			    "the trace in %s is cut off before its first event of cutide's; copy "
			    "or record it again",
			    original);
	for (guint i = 0; i < notes->len; i++)
		g_array_index(notes, struct note, i).process = first.process;
	g_autofree char *folder = new_folder(repaired, error);
	if (!folder || !notes_write(notes, folder, first.host, first.time_ns, error))
		return false;
	const bt_plugin *ctf = plugins_find(repaired->inputs.plugins, "ctf", error);
	if (!ctf)
		return false;
	struct source *added =
		source_add(repaired->inputs.sources,
			   bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"), NULL);
	g_ptr_array_add(added->paths, g_steal_pointer(&folder));
	return true;
}

static bool repair_source(struct repaired *repaired, struct source *source,
			  const struct source *original, GError **error)
{
	g_autoptr(GArray) notes = notes_new();
	struct damage damage = { notes };
	for (guint i = 0; i < source->paths->len; i++) {
		if (!repair_folder(repaired, source, (char **)&source->paths->pdata[i], &damage,
				   error))
			return false;
	}
	if (!damage.explained && scan_first_of_ours(source).process)
		notes_add(notes, NOTICE_INCOMPLETE, 0,
			  "The start of the trace is missing: `lttng clear` removed it, or this is "
			  "a renamed chunk of a rotated session.");
	if (damage.ends_unevenly && scan_first_of_ours(source).process)
		notes_add(notes, NOTICE_INCOMPLETE, 0,
			  "Some of the trace's files end before the others: the disk was full, the "
			  "daemon died, or the session still runs.");
	if (original->notes)
		g_array_append_vals(notes, original->notes->data, original->notes->len);
	for (guint i = 0; original->unread && i < original->unread->len; i++) {
		const char *path = original->unread->pdata[i];
		g_autofree char *name = g_path_get_basename(path);
		notes_add(notes, NOTICE_UNREAD, 0,
			  "The file %s %s, and was left out. Replace it, or move it away.", name,
			  diagnose_unread(path) ?: "has changed");
	}
	if (damage.from_ring)
		source->begins = rings_common_begins(source);
	return notes->len == 0 ||
	       add_notes(repaired, source, notes, original->paths->pdata[0], error);
}

struct repaired *repair_inputs(const struct inputs *inputs, GError **error)
{
	g_autoptr(Repaired) repaired = g_new(struct repaired, 1);
	*repaired = (struct repaired){ { g_ptr_array_ref(inputs->plugins), sources_new() },
				       .cut = g_ptr_array_new_with_free_func(g_free),
				       .files = g_array_new(false, false, sizeof(int)) };
	for (guint i = 0; i < inputs->sources->len; i++) {
		const struct source *source = inputs->sources->pdata[i];
		struct source *copy =
			source_add(repaired->inputs.sources, source->reader, source->group);
		for (guint p = 0; p < source->paths->len; p++)
			g_ptr_array_add(copy->paths, g_strdup(source->paths->pdata[p]));
	}
	for (guint i = 0; i < inputs->sources->len; i++) {
		const struct source *source = inputs->sources->pdata[i];
		if (!repair_source(repaired, repaired->inputs.sources->pdata[i], source, error))
			return NULL;
	}
	return g_steal_pointer(&repaired);
}

void repaired_free(struct repaired *repaired)
{
	for (guint i = 0; i < repaired->files->len; i++)
		close(g_array_index(repaired->files, int, i));
	if (repaired->scratch)
		folder_remove(repaired->scratch);
	g_ptr_array_unref(repaired->inputs.sources);
	g_ptr_array_unref(repaired->inputs.plugins);
	g_ptr_array_unref(repaired->cut);
	g_array_unref(repaired->files);
	g_free(repaired->scratch);
	g_free(repaired);
}
