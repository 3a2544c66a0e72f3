/*
 * A program to record. It takes its arguments in turn:
 *   fork      runs the rest in a child, without exec, and waits for it
 *   pause     prints "ready" and waits for a line
 *   flood=N   writes N marks named "flood"
 *   NAME      writes one mark of that name
 */
#include <cutide/cutide.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "fork") == 0) {
			int status = 0;
			if (fork() == 0)
				continue;
			wait(&status);
			cutide_mark("reaped");
			return status != 0;
		}
		if (strcmp(argv[i], "pause") == 0) {
			puts("ready");
			fflush(stdout);
			getchar();
		} else if (strncmp(argv[i], "flood=", 6) == 0) {
			for (long n = strtol(argv[i] + 6, NULL, 10); n > 0; n--)
				cutide_mark("flood");
		} else {
			cutide_mark(argv[i]);
		}
	}
	return 0;
}
