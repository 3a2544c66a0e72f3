#include "plugin/cli/session.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lttng/lttng.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/error.h"
#include "plugin/cli/parts.h"

#define CHANNEL "cutide"
#define EVENTS "cutide*"
#define DRAIN_TIMEOUT_S 120
#define DRAIN_POLL_US 5000

typedef struct lttng_session_descriptor Descriptor;
typedef struct lttng_handle Handle;
typedef struct lttng_channel Channel;
typedef struct lttng_event Event;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descriptor, lttng_session_descriptor_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Handle, lttng_destroy_handle)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, lttng_channel_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Event, lttng_event_destroy)

struct session {
	char *name; /* owned */
	pid_t guard;
	int lifeline; /* the guard acts when this closes */
};

/* `result` is negative for an error of liblttng-ctl. */
static bool check(int result, const char *step, GError **error)
{
	if (result >= 0)
		return true;
	g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED, "LTTng could not %s: %s", step,
		    lttng_strerror(result));
	return false;
}

static bool destroy(const char *name, GError **error)
{
	int pending = lttng_stop_tracing_no_wait(name);
	gint64 deadline = g_get_monotonic_time() + (gint64)DRAIN_TIMEOUT_S * G_USEC_PER_SEC;
	if (pending >= 0 || pending == -LTTNG_ERR_TRACE_ALREADY_STOPPED) {
		while ((pending = lttng_data_pending(name)) == 1 &&
		       g_get_monotonic_time() < deadline)
			g_usleep(DRAIN_POLL_US);
	}
	if (pending == 1) {
		lttng_destroy_session_no_wait(name);
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "LTTng had not written all events after %d s; is the disk full?",
			    DRAIN_TIMEOUT_S);
		return false;
	}
	int destroyed = lttng_destroy_session(name);
	return check(MIN(pending, destroyed), "finish the trace", error);
}

static G_NORETURN void guard(const char *name, int lifeline)
{
	/* Out of reach of signals to our group, and holding nobody's pipe or terminal open. */
	setsid();
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDOUT_FILENO);

	char byte;
	while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
		;
	destroy(name, NULL);
	_exit(0);
}

static bool post_guard(struct session *session, GError **error)
{
	int ends[2] = { -1, -1 };
	session->guard = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	if (session->guard == 0) {
		close(ends[1]);
		guard(session->name, ends[0]);
	}
	if (session->guard < 0)
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED, "cannot start a process: %s",
			    g_strerror(errno));
	close(ends[0]);
	session->lifeline = ends[1];
	return session->guard > 0;
}

static bool create(const char *name, const char *folder, GError **error)
{
	g_autoptr(Descriptor) descriptor = lttng_session_descriptor_local_create(name, folder);
	enum lttng_error_code code =
		descriptor ? lttng_create_session_ext(descriptor) : LTTNG_ERR_INVALID;
	return check(code == LTTNG_OK ? 0 : -(int)code, "create a session", error);
}

static bool enable(const char *name, const struct session_options *options, GError **error)
{
	struct lttng_domain domain = { .type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID };
	g_autoptr(Handle) handle = lttng_create_handle(name, &domain);
	g_autoptr(Channel) channel = lttng_channel_create(&domain);
	g_autoptr(Event) event = lttng_event_create();
	if (!handle || !channel || !event)
		return check(-LTTNG_ERR_NOMEM, "make the channel", error);

	g_strlcpy(channel->name, CHANNEL, sizeof(channel->name));
	channel->attr.overwrite = 0;
	channel->attr.num_subbuf = options->buffers.subbuffers;
	channel->attr.subbuf_size = options->buffers.subbuffer_bytes;
	lttng_channel_set_blocking_timeout(channel, options->blocking ? -1 : 0);

	g_strlcpy(event->name, EVENTS, sizeof(event->name));
	event->type = LTTNG_EVENT_TRACEPOINT;
	event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
	event->loglevel = -1;
	g_autofree char *filter = g_strdup_printf("run == %" PRIu64, options->run);

	/* The bridge asks CUPTI only for what is enabled. */
	const char *host_side[] = { "cutide:call",	 "cutide:sync",	    "cutide:event_record",
				    "cutide:allocation", "cutide:overhead", "cutide:migration",
				    "cutide:fault" };
	int excluded = options->level == LEVEL_GPU ? G_N_ELEMENTS(host_side) : 0;

	return check(lttng_enable_channel(handle, channel), "make the channel", error) &&
	       check(lttng_enable_event_with_exclusions(handle, event, CHANNEL, filter, excluded,
							(char **)host_side),
		     "enable cutide's events", error);
}

struct session *session_start(const struct session_options *options, GError **error)
{
	struct session *session = g_new0(struct session, 1);
	session->name = g_strdup_printf("cutide-%" PRIu64, options->run);
	if (!post_guard(session, error) || !create(session->name, options->folder, error) ||
	    !enable(session->name, options, error) ||
	    !check(lttng_start_tracing(session->name), "start the session", error)) {
		session_end(session, NULL);
		return NULL;
	}
	/*
	 * LTTng allocates and clears the buffers when the first traceable process appears, and
	 * makes it wait. A throw-away one takes the wait, which would be reported as CUDA start-up.
	 */
	part_load_in_child(PART_LIBRARY);
	return session;
}

bool session_end(struct session *session, GError **error)
{
	bool ok = destroy(session->name, error);
	if (session->guard > 0) {
		kill(session->guard, SIGKILL);
		waitpid(session->guard, NULL, 0);
	}
	close(session->lifeline);
	g_free(session->name);
	g_free(session);
	return ok;
}
