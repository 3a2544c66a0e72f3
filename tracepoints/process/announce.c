#include "tracepoints/process/announce.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracepoints/events/announcement.h"
#include "tracepoints/process/identity.h"

void announce_process(bool recorded)
{
	const char *recorder = secure_getenv(ANNOUNCEMENT_VARIABLE);
	const char *key = recorder ? strchr(recorder, ':') : NULL;
	if (!key)
		return;
	struct announcement announcement = { strtoull(key + 1, NULL, 16), identity_process(),
					     (uint32_t)getpid(), recorded };
	strncpy(announcement.program, program_invocation_short_name,
		sizeof announcement.program - 1);
	struct sockaddr_un address;
	socklen_t length = announcement_address(recorder, &address);
	int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (connection < 0)
		return;
	if (connect(connection, (struct sockaddr *)&address, length) == 0)
		send(connection, &announcement, sizeof announcement, MSG_NOSIGNAL);
	close(connection);
}
