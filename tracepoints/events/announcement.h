/*
 * An announcement: what a process tells `cutide record` when it starts CUDA. It does not go through
 * LTTng, so it shows a process that the trace lacks. It is the one packet of a connection to an
 * abstract socket, which needs no file, no permission and no room on a disk.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Its value is NAME:KEY. Any user can see the socket's name, so an announcement has the key too. */
#define ANNOUNCEMENT_VARIABLE "CUTIDE_RECORDER"

struct announcement {
	uint64_t key;
	uint64_t process; /* as in its events */
	uint32_t pid;
	uint32_t recorded; /* whether any session takes its events */
	char program[40];
};

/* Fills in the socket's address from the variable's value, and returns its length. */
static inline socklen_t announcement_address(const char *value, struct sockaddr_un *address)
{
	size_t length = strcspn(value, ":");
	length = length < sizeof address->sun_path ? length : 0;
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path + 1, value, length);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}
