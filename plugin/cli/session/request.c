#include "plugin/cli/session/request.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "plugin/cli/base/child.h"
#include "plugin/cli/base/deadline.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/session/daemon.h"

#define DEFAULT_TIMEOUT_S 30
#define LONGEST_TIMEOUT_S 86400
#define WRITING_FACTOR 4
#define PATIENT_US (INT64_C(5) * G_USEC_PER_SEC)

struct outcome {
	bool ok;
	char message[2048];
};

static bool direct;
static char unanswered[128]; /* how a request was given up */

int request_timeout_s(bool writes)
{
	guint64 seconds = DEFAULT_TIMEOUT_S;
	g_ascii_string_to_unsigned(g_getenv(REQUEST_TIMEOUT_VARIABLE) ?: "", 10, 1,
				   LONGEST_TIMEOUT_S, &seconds, NULL);
	return (int)seconds * (writes ? WRITING_FACTOR : 1);
}

bool request_went_unanswered(void)
{
	return unanswered[0] != '\0';
}

void request_wait_for_ever(void)
{
	direct = true;
}

static G_NORETURN void serve(struct request request, int socket)
{
	child_detach(socket, -1);
	direct = true;
	/* The daemon may refuse a request before it has read all of it. */
	signals_ignore(SIGPIPE);
	GError *error = NULL;
	struct outcome outcome = { request.function(request.data, request.answer, &error) };
	if (error)
		g_strlcpy(outcome.message, error->message, sizeof(outcome.message));
	struct iovec parts[] = { { &outcome, sizeof(outcome) },
				 { request.answer, request.answer_bytes } };
	sendmsg(socket, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_NOSIGNAL);
	_exit(0);
}

static bool await_answer(struct request request, int socket)
{
	struct deadline deadline = deadline_in(request_timeout_s(request.writes));
	gint64 speak_us = g_get_monotonic_time() + PATIENT_US;
	bool readable = false;
	while (deadline_poll(&deadline, socket, &readable) && !readable) {
		if (g_get_monotonic_time() < speak_us)
			continue;
		say("waiting for LTTng%s; Ctrl-C gives up",
		    request.writes ? " to write the trace" : "'s session daemon");
		speak_us = G_MAXINT64;
	}
	if (!readable && deadline.signalled)
		g_strlcpy(unanswered, "when a signal ended the wait", sizeof(unanswered));
	else if (!readable)
		g_snprintf(unanswered, sizeof(unanswered),
			   "after %d s (" REQUEST_TIMEOUT_VARIABLE " sets the wait)",
			   request_timeout_s(request.writes));
	return readable;
}

static bool fail_unanswered(GError **error)
{
	g_autofree char *restart = daemon_restart_command(true);
	return FAIL(error,
		    "LTTng's session daemon had not answered %s. If it stays stuck, this ends it "
		    "and all its sessions:\n  %s",
		    unanswered, restart);
}

bool request_make(struct request request, GError **error)
{
	if (direct)
		return request.function(request.data, request.answer, error);
	if (request_went_unanswered())
		return fail_unanswered(error);
	int socket = -1;
	pid_t child = child_fork_connected(CHILD_DIES_WITH_PARENT, &socket, NULL);
	if (child == 0)
		serve(request, socket);
	/* A program that has used up our processes must still get its trace. */
	if (child < 0)
		return request.function(request.data, request.answer, error);

	struct outcome outcome = { 0 };
	struct iovec parts[] = { { &outcome, sizeof(outcome) },
				 { request.answer, request.answer_bytes } };
	bool answered = await_answer(request, socket);
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
	bool died = answered && recvmsg(socket, &message, 0) <= 0;
	close(socket);
	int status = child_kill(child);
	if (!answered)
		return fail_unanswered(error);
	if (died) {
		g_autofree char *how = child_describe_end(status);
		return FAIL(error, "the process that talks to LTTng %s", how);
	}
	return outcome.ok || FAIL(error, "%s", outcome.message);
}
