#include "plugin/cli/record/recording.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/cli/base/folders.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/base/trace_folder.h"
#include "plugin/cli/read/symbols.h"
#include "plugin/cli/record/disk.h"
#include "plugin/cli/session/idle_daemon.h"
#include "plugin/cli/session/request.h"
#include "tracepoints/events/names.h"

#define SESSION_STEM "session"

/*
 * Chooses the CUTIDE_RUN, the same for all ranks of a job. It is never 0, which means no run, and
 * fits the signed integers of LTTng's filters.
 */
static uint64_t choose_run(const struct rank *rank, const char *output)
{
	g_autofree char *job = rank ? g_strdup_printf("%" PRIu64 " %s", rank->job, output) : NULL;
	uint64_t bits =
		job ? name_hash(job, strlen(job)) : (uint64_t)g_random_int() << 32 | g_random_int();
	return bits >> 1 | 1;
}

static bool reserve_room(struct recording *recording, GError **error)
{
	recording->reserve = disk_reserve(recording->folder);
	if (recording->reserve >= 0 || (errno != ENOSPC && errno != EDQUOT))
		return true;
	return FAIL(error, "cannot record in %s: %s; give -o a path with more room",
		    recording->options->folder, g_strerror(errno));
}

/* True the first time that it is full. */
static bool notice_full_disk(struct recording *recording)
{
	if (recording->disk_was_full || !recording->folder || !disk_is_full(recording->folder))
		return false;
	recording->disk_was_full = true;
	say("the disk that holds %s is full, so events may be lost; next time give -o a path with "
	    "more room",
	    recording->options->folder);
	return true;
}

void recording_check_disk(struct recording *recording)
{
	/* LTTng never empties a buffer again that it once could not write. */
	if (notice_full_disk(recording) && recording->options->channel.blocking) {
		say("the recording stops here, since with --blocking the program would hang");
		session_stop(recording->name);
	}
}

/* The folder that the session writes below. The caller owns it. */
static char *session_folder(const struct recording *recording)
{
	return recording->options->rank ? trace_folder_last_added(recording->folder, SESSION_STEM)
					: g_strdup(recording->folder);
}

static void store_notes(const struct recording *recording)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *trace = trace_folder_newest(recording->folder);
	if (notes_store(recording->notes, trace, &error))
		g_array_set_size(recording->notes, 0);
	else
		say("the trace does not say how the recording ended: %s", error->message);
}

/* The trace that is `reported` on gets its symbols from that reading. */
static void store_symbols(const char *folder, bool reported)
{
	g_autofree char *newest = trace_folder_newest(folder);
	if (!reported)
		symbols_find_and_store(newest);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *snapshot = g_build_filename(folder, name, NULL);
		if (trace_folder_is_snapshot(name) && !g_str_equal(snapshot, newest))
			symbols_find_and_store(snapshot);
	}
}

enum finish {
	FINISH_UNSTARTED,
	FINISH_USUAL,
	FINISH_ORPHANED, /* by the watchdog, perhaps after some of this was done */
};

/* An error's first sentence is its cause. The rest is a remedy that holds only now. */
static void note_trouble(struct recording *recording, const GError *trouble, const char *effect)
{
	const char *end = strstr(trouble->message, ". ");
	int length = (int)(end ? end - trouble->message : (ptrdiff_t)strlen(trouble->message));
	say("the trace may be incomplete: %s", trouble->message);
	notes_add(recording->notes, NOTICE_INCOMPLETE, 0, "%.*s. %s", length, trouble->message,
		  effect);
}

static bool check_streams(struct recording *recording, gint64 stop_us)
{
	g_autofree char *folder = session_folder(recording);
	unsigned all = 0, cut = disk_count_short_streams(folder, stop_us, &all);
	if (cut == 0)
		return true;
	g_autofree char *text = g_strdup_printf(
		"%s, and %u of the trace's %u streams %s early. Their later events are missing, "
		"and LTTng does not count them.",
		recording->disk_was_full ? "The disk filled up during the recording"
					 : "The disk was full for a moment, a quota was reached or "
					   "the session was stopped",
		cut, all, cut == 1 ? "ends" : "end");
	if (!recording->disk_was_full)
		say("warning: %s", text);
	notes_add(recording->notes, NOTICE_INCOMPLETE, 0, "%s", text);
	return false;
}

static void check_rings(struct recording *recording)
{
	g_autofree char *folder = session_folder(recording);
	g_autofree char *snapshot = trace_folder_newest(folder);
	if (disk_shows_cleared_rings(snapshot, recording->subbuffers))
		notes_add(recording->notes, NOTICE_INCOMPLETE, 0,
			  "The start of the snapshot is missing: `lttng clear` removed it.");
}

/* False if something is known to be unwritten. */
static bool end_session(struct recording *recording, enum finish how)
{
	g_autoptr(GError) trouble = NULL;
	gint64 stop_us = g_get_monotonic_time();
	bool ended = session_destroy(recording->name, &trouble);
	if (!ended && how == FINISH_USUAL)
		note_trouble(recording, trouble, "Later events are missing.");
	relay_stop(&recording->relay);
	if (how == FINISH_UNSTARTED)
		return ended;
	notice_full_disk(recording);
	if (ended && how == FINISH_ORPHANED)
		notes_add(recording->notes, NOTICE_REMARK, 0,
			  "`cutide record` was killed, which ended the recording.");
	if (!ended || !recording->folder)
		return ended;
	if (recording->options->kind != SESSION_SNAPSHOT)
		return check_streams(recording, stop_us);
	check_rings(recording);
	return true;
}

/* False if events may be unwritten. */
static bool finish(struct recording *recording, enum finish how)
{
	/*
	 * A rank with a note has failed or run out of time. It takes a snapshot at once, before the
	 * other ranks overwrite its last events.
	 */
	bool failed = recording->notes->len > 0;
	bool is_shared = recording->shared.path != NULL;
	bool last = !is_shared || shared_session_finish(&recording->shared, recording->notes);
	g_autoptr(GError) trouble = NULL;
	if (recording->options->kind == SESSION_SNAPSHOT && how != FINISH_UNSTARTED &&
	    (last || failed) && !session_snapshot(recording->name, &trouble) && how == FINISH_USUAL)
		note_trouble(recording, trouble, "The snapshot lacks events.");
	bool written = (!last || end_session(recording, how)) && !trouble;
	if (recording->reserve >= 0)
		close(recording->reserve);
	if (last && recording->folder) {
		g_autofree char *folder = session_folder(recording);
		disk_restore_metadata(folder, !written);
		store_notes(recording);
		const struct recording_options *options = recording->options;
		if (how != FINISH_UNSTARTED && channel_has_stacks(&options->channel))
			store_symbols(folder, how == FINISH_USUAL && !options->rank);
	}
	if (is_shared)
		shared_session_leave(&recording->shared, last);
	return written;
}

static void finish_as_watchdog(void *data)
{
	struct recording *recording = data;
	recording->reserve = recording->shared.lock = -1;
	finish(recording, FINISH_ORPHANED);
}

static void release(struct recording *recording)
{
	watchdog_stop(&recording->watchdog);
	g_array_unref(recording->notes);
	g_free(recording->folder);
	g_free(recording->name);
	g_free(recording);
}

/*
 * Has the metadata written before the program runs, while there is room for it. For a snapshot
 * session that also finds a wrong URL, since it connects to its relay only for a snapshot.
 */
static bool write_metadata(const struct recording *recording, const char *folder, GError **error)
{
	bool is_snapshot = recording->options->kind == SESSION_SNAPSHOT;
	if (is_snapshot ? !session_snapshot(recording->name, error)
			: !session_flush(recording->name, error))
		return false;
	if (!folder)
		return true;
	disk_keep_metadata(folder, recording->options->events != NULL);
	g_autofree char *snapshot = trace_folder_newest(folder);
	if (!g_str_equal(snapshot, folder))
		folder_remove(snapshot);
	return true;
}

static bool open_session(struct recording *recording, struct channel_options channel,
			 GError **error)
{
	const struct recording_options *options = recording->options;
	if (!channel_plan(&channel, options->events ? 2 : 1, error))
		return false;
	recording->subbuffers = channel.buffers.subbuffers;
	/* Ranks that come after the others have gone need a session and a folder of their own. */
	g_autofree char *own = NULL;
	if (options->rank && recording->folder &&
	    !(own = trace_folder_add(recording->folder, SESSION_STEM, error)))
		return false;
	channel.remote = options->url != NULL;
	const struct session_options session = {
		.kind = options->kind,
		.url = recording->relay.pid ? recording->relay.url : options->url,
		.folder = own ? own : recording->folder,
		.channel = channel,
		.events = options->events,
		.tracks_pids = options->pid != 0,
	};
	/* An old session of this name was left by ranks that were killed with their watchdogs. */
	if (options->rank && session_exists(recording->name))
		session_destroy(recording->name, NULL);
	if (session_create(recording->name, &session, error) &&
	    session_start(recording->name, &session, error) &&
	    write_metadata(recording, session.folder, error))
		return true;
	if (options->url && !request_went_unanswered())
		g_prefix_error(error,
			       "cannot stream to %s; check that lttng-relayd runs there and that "
			       "its ports are open. ",
			       options->url);
	return false;
}

static bool set_up(struct recording *recording, GError **error)
{
	const struct recording_options *options = recording->options;
	if (recording->folder && !reserve_room(recording, error))
		return false;
	if (options->rank && recording->folder) {
		g_autofree char *job = recording->folder;
		recording->folder = g_build_filename(job, g_get_host_name(), NULL);
	}
	if (options->kind == SESSION_LIVE && !options->url &&
	    !relay_start(&recording->relay, recording->folder, error))
		return false;

	bool first = true;
	if (options->rank &&
	    !shared_session_join(&recording->shared, recording->name, &first, error))
		return false;
	struct channel_options channel = { options->channel,
					   .run = options->pid ? 0 : recording->run };
	bool ok = watchdog_start(&recording->watchdog, finish_as_watchdog, recording,
				 options->rank ? recording->shared.members : -1, error) &&
		  (!first || open_session(recording, channel, error));
	/* After a failure the lock is kept, or a rank could join a session that does not run. */
	if (ok && options->rank)
		shared_session_unlock(&recording->shared);
	return ok;
}

struct recording *recording_start(const struct recording_options *options, GError **error)
{
	bool started = false;
	enum home_rule home = options->rank ? HOME_OF_NODE : HOME_USUAL;
	if (!daemon_reach(options->pid ? HOME_AS_SET : home, &started, error))
		return NULL;
	if (started && !options->rank)
		say("started LTTng's session daemon, which stays %sfor later recordings",
		    idle_daemon_limit_s() ? "a while " : "");

	struct recording *recording = g_new(struct recording, 1);
	*recording = (struct recording){ options, .notes = notes_new(), .reserve = -1 };
	if (options->folder) {
		g_autofree char *real = realpath(options->folder, NULL);
		recording->folder = g_canonicalize_filename(real ? real : options->folder, NULL);
	}
	recording->run = choose_run(options->rank, options->url ? options->url : recording->folder);
	recording->name = g_strdup_printf("cutide-%" PRIu64, recording->run);
	if (set_up(recording, error))
		return recording;
	if (!options->rank || recording->shared.path)
		finish(recording, FINISH_UNSTARTED);
	release(recording);
	return NULL;
}

/* Where src.ctf.lttng-live reads a live recording. */
static char *live_url(const struct recording *recording)
{
	/* A session's URL names the relay's other two ports, so readers try its usual one. */
	const char *url = recording->options->url;
	const char *host = url ? strstr(url, "://") + strlen("://") : NULL;
	g_autofree char *address =
		host ? g_strndup(host, *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":/"))
		     : g_strdup_printf("127.0.0.1:%u", recording->relay.live_port);
	return g_strdup_printf("net://%s/host/%s/%s", address, g_get_host_name(), recording->name);
}

void recording_announce(const struct recording *recording)
{
	const struct recording_options *options = recording->options;
	if (options->rank && options->rank->number != 0)
		return;
	if (options->url)
		say("streaming to %s, whose lttng-relayd keeps the trace in %s/%s-*", options->url,
		    options->rank ? "HOST" : g_get_host_name(), recording->name);
	if (options->kind == SESSION_SNAPSHOT) {
		g_autofree char *arguments =
			g_strconcat("snapshot record --session=", recording->name, NULL);
		g_autofree char *command = daemon_command(arguments);
		say("keeping the latest events in memory, to be written at the end. To write them "
		    "at any time, run%s:\n  %s",
		    options->rank ? " on a host of the job" : "", command);
	}
	if (options->kind == SESSION_LIVE) {
		g_autofree char *url = live_url(recording);
		g_autofree char *word = shell_word(url);
		say("to watch, run:\n  cutide top %s", word);
		if (options->url)
			say("that takes the relay daemon's --live-port to be 5344, and open to "
			    "you. If it is on the loopback, watch from that host, as "
			    "net://localhost");
	}
}

bool recording_is_excerpt(const struct recording_options *options)
{
	/* The program may also inherit a duty cycle, as from `cutide env`. */
	const char *duty_cycle = options->duty_cycle ?: g_getenv("CUTIDE_DUTY_CYCLE");
	return options->kind == SESSION_SNAPSHOT || (duty_cycle && *duty_cycle);
}

bool recording_end(struct recording *recording, GArray *unsaved)
{
	bool written = finish(recording, FINISH_USUAL);
	g_array_append_vals(unsaved, recording->notes->data, recording->notes->len);
	release(recording);
	return written;
}
