/* Decompresses a file and parses it with YAJL, with no callbacks: the least that a reader costs. */
#include <stdio.h>
#include <yajl/yajl_parse.h>
#include <zlib.h>

int main(int argc, char **argv)
{
	static unsigned char piece[128 << 10];
	gzFile file = argc == 2 ? gzopen(argv[1], "rb") : NULL;
	if (!file) {
		fputs("usage: bare-parse FILE\n", stderr);
		return 2;
	}
	gzbuffer(file, sizeof(piece) / 2);

	yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
	yajl_config(parser, yajl_dont_validate_strings, 1);
	yajl_status status = yajl_status_ok;
	for (int length; !status && (length = gzread(file, piece, sizeof(piece))) > 0;)
		status = yajl_parse(parser, piece, length);
	if (!status)
		status = yajl_complete_parse(parser);
	yajl_free(parser);
	return gzclose(file) != Z_OK || status;
}
