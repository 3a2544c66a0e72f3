#include "plugin/cli/record/census.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "plugin/cli/base/install_paths.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/session/processes.h"

/* The driver starts this thread with a context. */
#define DRIVER_THREAD "cuda-EvtHandlr"
/* Looking at /proc takes at most one part in this many of a core. */
#define LOOK_SHARE 100
#define MAX_CONNECTIONS 256
#define SURVIVAL_US 200000
#define SURVIVAL_POLL_US 10000
#define MAX_NAMED 3

enum standing {
	STANDING_NEW,
	STANDING_FOREIGN,
	STANDING_OURS, /* of the program, with no sign of CUDA so far */
	STANDING_RECORDED,
	STANDING_UNTRACED,
};

/* Some processes, of which the first few are named. */
struct group {
	GString *names;
	unsigned count;
};

struct census {
	char *recorder; /* the value of ANNOUNCEMENT_VARIABLE */
	char *run;	/* that of CUTIDE_RUN */
	uint64_t key;
	int listener;
	GQueue connections;    /* those that have yet to send */
	GHashTable *standings; /* pid -> enum standing, for all of the host's processes */
	gint64 look_us;
	GArray *recorded;
	struct group unrecorded, unbridged;
};

static void group_add(struct group *group, const char *program, pid_t pid)
{
	if (group->count++ < MAX_NAMED)
		g_string_append_printf(group->names, "%s%s (pid %d)", group->count > 1 ? ", " : "",
				       program ?: "a process", pid);
}

static void group_note(const struct group *group, GArray *notes, enum notice_kind kind,
		       const char *what)
{
	if (group->count == 0)
		return;
	g_autofree char *more = group->count > MAX_NAMED
					? g_strdup_printf(" and %u more", group->count - MAX_NAMED)
					: NULL;
	notes_add(notes, kind, 0, "The %s %s%s %s", group->count > 1 ? "processes" : "process",
		  group->names->str, more ?: "", what);
}

static enum standing standing_of(const struct census *census, pid_t pid)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(census->standings, GINT_TO_POINTER(pid)));
}

static void set_standing(struct census *census, pid_t pid, enum standing standing)
{
	g_hash_table_insert(census->standings, GINT_TO_POINTER(pid), GINT_TO_POINTER(standing));
}

/* Gives each process that has no standing this one, and forgets those that have gone. */
static void list_processes(struct census *census, enum standing standing)
{
	g_autoptr(GHashTable) before = census->standings;
	census->standings = g_hash_table_new(NULL, NULL);
	g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
	for (const char *name; all && (name = g_dir_read_name(all));) {
		pid_t pid = (pid_t)strtol(name, NULL, 10);
		enum standing known =
			GPOINTER_TO_INT(g_hash_table_lookup(before, GINT_TO_POINTER(pid)));
		if (pid > 0)
			set_standing(census, pid, known ?: standing);
	}
}

struct census *census_open(GStrv *environment)
{
	uint64_t random[2] = { 0 };
	(void)!getrandom(random, sizeof(random), 0);
	struct census *census = g_new(struct census, 1);
	*census = (struct census){
		g_strdup_printf("cutide-%016" PRIx64 ":%016" PRIx64, random[0], random[1]),
		g_strdup(g_environ_getenv(*environment, "CUTIDE_RUN")),
		random[1],
		socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
		.standings = g_hash_table_new(NULL, NULL),
		.recorded = g_array_new(false, false, sizeof(struct announcement)),
		.unrecorded = { g_string_new(NULL) },
		.unbridged = { g_string_new(NULL) },
	};
	struct sockaddr_un address;
	socklen_t length = announcement_address(census->recorder, &address);
	if (census->listener >= 0 &&
	    bind(census->listener, (struct sockaddr *)&address, length) == 0)
		listen(census->listener, SOMAXCONN);
	*environment =
		g_environ_setenv(*environment, ANNOUNCEMENT_VARIABLE, census->recorder, TRUE);
	list_processes(census, STANDING_FOREIGN);
	return census;
}

void census_free(struct census *census)
{
	g_free(census->recorder);
	g_free(census->run);
	g_hash_table_unref(census->standings);
	g_array_unref(census->recorded);
	g_string_free(census->unrecorded.names, true);
	g_string_free(census->unbridged.names, true);
	g_free(census);
}

/* `pid` is in our namespace, unlike the announcement's. */
static void enter(struct census *census, pid_t pid, const struct announcement *announcement)
{
	set_standing(census, pid, announcement->recorded ? STANDING_RECORDED : STANDING_UNTRACED);
	if (announcement->recorded)
		g_array_append_val(census->recorded, *announcement);
	else
		group_add(&census->unrecorded, announcement->program, (pid_t)announcement->pid);
}

/* Closes the connection, or queues it if it has sent nothing yet. */
static void receive(struct census *census, int connection)
{
	struct announcement announcement;
	ssize_t length = recv(connection, &announcement, sizeof(announcement), 0);
	if (length < 0 && errno == EAGAIN && census->connections.length < MAX_CONNECTIONS) {
		g_queue_push_tail(&census->connections, GINT_TO_POINTER(connection));
		return;
	}
	struct ucred peer = { 0 };
	getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	close(connection);
	if (length != sizeof(announcement) || announcement.key != census->key)
		return;
	announcement.program[sizeof(announcement.program) - 1] = '\0';
	enter(census, peer.pid, &announcement);
}

static void take_announcements(struct census *census)
{
	for (guint left = census->connections.length; left > 0; left--)
		receive(census, GPOINTER_TO_INT(g_queue_pop_head(&census->connections)));
	for (int left = SOMAXCONN; left > 0 && census->listener >= 0; left--) {
		int connection =
			accept4(census->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (connection < 0)
			return;
		receive(census, connection);
	}
}

/* A process is the program's if its parent is, or else, as an orphan, by its environment. */
static enum standing judge_newcomer(const struct census *census, pid_t pid)
{
	g_auto(GStrv) environment = process_environment(pid);
	if (g_strcmp0(g_environ_getenv(environment, ANNOUNCEMENT_VARIABLE), census->recorder) == 0)
		return STANDING_OURS;
	while (pid > 0 && standing_of(census, pid) == STANDING_NEW) {
		g_autofree char *parent = process_status(pid, "PPid", false);
		pid = parent ? (pid_t)strtol(parent, NULL, 10) : 0;
	}
	return standing_of(census, pid) >= STANDING_OURS ? STANDING_OURS : STANDING_FOREIGN;
}

static bool uses_cuda_unbridged(pid_t pid)
{
	/* The second look tells that it had not just ended, which empties its maps. */
	return process_has_thread(pid, DRIVER_THREAD) && !process_has_bridge(pid) &&
	       !process_maps(pid, INSTALL_BRIDGE) && process_has_thread(pid, DRIVER_THREAD);
}

/*
 * For one that has the bridge and may be unable to announce itself, as in a network namespace of
 * its own. It would have done so before the bridge's thread began.
 */
static void enter_if_unheard(struct census *census, pid_t pid)
{
	take_announcements(census);
	g_auto(GStrv) environment = process_environment(pid);
	g_autofree char *name = process_status(pid, "Name", false);
	g_autofree char *own = process_status(pid, "NSpid", true);
	/* The second look tells that it had not just ended, which empties its environment. */
	if (standing_of(census, pid) != STANDING_OURS || !name || !process_has_bridge(pid))
		return;
	struct announcement announcement = {
		.pid = (uint32_t)(own ? strtol(own, NULL, 10) : pid),
		.recorded = !environment || g_strcmp0(g_environ_getenv(environment, "CUTIDE_RUN"),
						      census->run) == 0,
	};
	g_strlcpy(announcement.program, name, sizeof(announcement.program));
	enter(census, pid, &announcement);
}

static void look(struct census *census, pid_t program)
{
	gint64 began_us = g_get_monotonic_time();
	list_processes(census, STANDING_NEW);
	if (program > 0 && standing_of(census, program) < STANDING_OURS)
		set_standing(census, program, STANDING_OURS);
	g_autoptr(GList) pids = g_hash_table_get_keys(census->standings);
	for (const GList *item = pids; item; item = item->next) {
		pid_t pid = GPOINTER_TO_INT(item->data);
		if (standing_of(census, pid) == STANDING_NEW)
			set_standing(census, pid, judge_newcomer(census, pid));
		if (standing_of(census, pid) == STANDING_OURS && process_has_bridge(pid))
			enter_if_unheard(census, pid);
		if (standing_of(census, pid) == STANDING_OURS && uses_cuda_unbridged(pid)) {
			g_autofree char *name = process_status(pid, "Name", false);
			group_add(&census->unbridged, name, pid);
			set_standing(census, pid, STANDING_UNTRACED);
		}
	}
	census->look_us = began_us + LOOK_SHARE * (g_get_monotonic_time() - began_us);
}

void census_update(struct census *census, pid_t program)
{
	take_announcements(census);
	if (g_get_monotonic_time() >= census->look_us)
		look(census, program);
}

/* Counts the living processes of that standing, and adds them to `group` unless it is NULL. */
static unsigned find_living(const struct census *census, enum standing standing,
			    struct group *group)
{
	unsigned count = 0;
	GHashTableIter each;
	g_hash_table_iter_init(&each, census->standings);
	for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);) {
		pid_t pid = GPOINTER_TO_INT(key);
		if (GPOINTER_TO_INT(value) != (int)standing || !process_is_alive(pid))
			continue;
		count++;
		g_autofree char *name = group ? process_status(pid, "Name", false) : NULL;
		if (group)
			group_add(group, name, pid);
	}
	return count;
}

void census_note_survivors(struct census *census, pid_t program, GArray *notes)
{
	gint64 end_us = g_get_monotonic_time() + SURVIVAL_US;
	for (;; g_usleep(SURVIVAL_POLL_US)) {
		take_announcements(census);
		look(census, program);
		if (!find_living(census, STANDING_OURS, NULL) &&
		    !find_living(census, STANDING_RECORDED, NULL))
			return;
		if (g_get_monotonic_time() >= end_us)
			break;
	}
	g_autoptr(GString) names = g_string_new(NULL);
	struct group group = { names };
	find_living(census, STANDING_RECORDED, &group);
	group_note(
		&group, notes, NOTICE_INCOMPLETE,
		"used CUDA and outlived the program, whose end ends the recording. For the rest, "
		"make the program wait for its children.");
	group = (struct group){ g_string_truncate(names, 0) };
	find_living(census, STANDING_OURS, &group);
	group_note(&group, notes, NOTICE_REMARK,
		   "outlived the program without having used CUDA. Any later GPU work is not "
		   "traced.");
}

void census_close(struct census *census, pid_t program, GArray *notes)
{
	take_announcements(census);
	look(census, program);
	while (census->connections.length > 0)
		close(GPOINTER_TO_INT(g_queue_pop_head(&census->connections)));
	if (census->listener >= 0)
		close(census->listener);
	census->listener = -1;

	guint first = notes->len;
	group_note(&census->unrecorded, notes, NOTICE_INCOMPLETE,
		   "used CUDA untraced, having found no running session. A process needs the "
		   "recording's LTTNG_HOME and CUTIDE_RUN, access to the daemon's socket and to "
		   "/dev/shm, and a `ulimit -Hn` that leaves room for LTTng.");
	group_note(&census->unbridged, notes, NOTICE_INCOMPLETE,
		   "used CUDA untraced, without cutide's variables, as under `env -i` or sudo. Put "
		   "`cutide record` inside that command.");
	for (guint i = first; i < notes->len; i++)
		say("warning: %s", g_array_index(notes, struct note, i).text);
}

const GArray *census_recorded(const struct census *census)
{
	return census->recorded;
}

bool census_has_untraced(const struct census *census)
{
	return census->unrecorded.count + census->unbridged.count > 0;
}
