/* The command line of cutide-workloads. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workloads/framework/framework.h"

#define EXIT_USAGE 2
#define EXIT_SKIPPED 77
#define SIZE_MULTIPLE (4 * KIB)
#define MAX_BYTES (4 * GIB)
#define MAX_REPEATS 1000000

static const struct workload *const workloads[] = {
#define WORKLOAD(name) &name##_workload,
#include "workloads/list.h"
#undef WORKLOAD
	NULL
};

static const char usage[] =
	"Usage: cutide-workloads --list [--json]\n"
	"       cutide-workloads NAME [OPTION]...\n"
	"Runs a CUDA program that shows one way to move data, and checks its result.\n"
	"\n"
	"  --list         what each workload and variant shows\n"
	"  --variant V    run only this variant\n"
	"  --size BYTES   of each buffer, as 65536, 64K, 16M or 1G; rounded up to 4K\n"
	"  --streams N    streams or threads to spread the work over\n"
	"  --repeats N    passes through the measured part\n"
	"  --json         a line of JSON for each variant, with what a report of it must show\n"
	"  --version      name this release\n"
	"  -h, --help     show this text\n"
	"\n"
	"Examples:\n"
	"  cutide-workloads vector-add --size 64M\n"
	"  cutide record -- cutide-workloads pipeline --variant depth-first --streams 8\n"
	"\n"
	"Exit status: 0 done, 1 failed, 2 wrong usage, 77 this machine cannot run it.\n";

struct request {
	const char *variant, *size, *streams, *repeats;
	bool list, json;
};

__attribute__((noreturn, format(printf, 1, 2))) static void refuse(const char *format, ...)
{
	fputs("cutide-workloads: ", stderr);
	va_list arguments;
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	exit(EXIT_USAGE);
}

static int finish(int status)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		fail("cannot write the output: %s", strerror(errno));
	return status;
}

static struct request parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "variant", required_argument, NULL, 'v' },
		{ "size", required_argument, NULL, 'b' },
		{ "streams", required_argument, NULL, 's' },
		{ "repeats", required_argument, NULL, 'r' },
		{ "list", no_argument, NULL, 'l' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ NULL },
	};
	struct request request = { NULL };
	for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
		switch (option) {
		case 'v':
			request.variant = optarg;
			break;
		case 'b':
			request.size = optarg;
			break;
		case 's':
			request.streams = optarg;
			break;
		case 'r':
			request.repeats = optarg;
			break;
		case 'l':
			request.list = true;
			break;
		case 'j':
			request.json = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(finish(EXIT_SUCCESS));
		case 'V':
			puts("cutide-workloads " CUTIDE_VERSION);
			exit(finish(EXIT_SUCCESS));
		default:
			refuse("--help lists the options");
		}
	}
	return request;
}

/* The value of an option from 1 to `most`, or `usual` if it was not given. */
static size_t amount(const char *option, const char *text, size_t usual, size_t most)
{
	if (!text)
		return usual;
	if (!usual)
		refuse("this workload has no use for %s", option);

	static const char prefixes[] = "KMG";
	bool is_size = strcmp(option, "--size") == 0;
	char *end = NULL;
	unsigned long long value = strtoull(text, &end, 10);
	int shift = 0;
	const char *prefix =
		is_size && *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
	if (prefix) {
		shift = 10 * (int)(prefix - prefixes + 1);
		end += strcmp(end + 1, "iB") == 0 ? 3 : 1;
	}
	if (isdigit((unsigned char)*text) && !*end && value >= 1 && value <= most >> shift)
		return value << shift;
	if (is_size)
		refuse("--size takes a size such as 64K, up to %zuM for this workload, not '%s'",
		       most / MIB, text);
	refuse("%s takes a number from 1 to %zu, not '%s'", option, most, text);
}

static struct job make_job(const struct workload *workload, const struct request *request)
{
	size_t bytes = amount("--size", request->size, workload->bytes,
			      workload->max_bytes ? workload->max_bytes : MAX_BYTES);
	bytes = (bytes + SIZE_MULTIPLE - 1) / SIZE_MULTIPLE * SIZE_MULTIPLE;
	return (struct job){
		.bytes = bytes,
		.n = bytes / sizeof(word),
		.streams =
			(int)amount("--streams", request->streams, workload->streams, MAX_STREAMS),
		.repeats =
			(int)amount("--repeats", request->repeats, workload->repeats, MAX_REPEATS),
	};
}

static int variant_count(const struct workload *workload)
{
	int count = 0;
	while (count < MAX_VARIANTS && workload->variants[count].name)
		count++;
	return count;
}

static void describe(const struct workload *workload, FILE *to)
{
	fprintf(to, "%s: %s\n", workload->name, workload->lesson);
	for (int i = 0; i < variant_count(workload); i++)
		fprintf(to, "  %-18s %s\n", workload->variants[i].name,
			workload->variants[i].summary);
}

static void describe_as_json(const struct workload *workload)
{
	printf("{\"workload\": \"%s\", \"lesson\": \"%s\", \"size_bytes\": %zu, \"streams\": %d, "
	       "\"repeats\": %d, \"variants\": [",
	       workload->name, workload->lesson, workload->bytes, workload->streams,
	       workload->repeats);
	for (int i = 0; i < variant_count(workload); i++)
		printf("%s\"%s\"", i ? ", " : "", workload->variants[i].name);
	puts("]}");
}

static int list(bool json)
{
	for (const struct workload *const *workload = workloads; *workload; workload++) {
		if (json)
			describe_as_json(*workload);
		else
			describe(*workload, stdout);
	}
	return EXIT_SUCCESS;
}

static const struct workload *find_workload(const char *name)
{
	for (const struct workload *const *workload = workloads; *workload; workload++) {
		if (strcmp((*workload)->name, name) == 0)
			return *workload;
	}
	refuse("no workload is named '%s'; --list shows them", name);
}

static int find_variant(const struct workload *workload, const char *name)
{
	for (int i = 0; i < variant_count(workload); i++) {
		if (strcmp(workload->variants[i].name, name) == 0)
			return i;
	}
	describe(workload, stderr);
	refuse("%s has no variant '%s', only those above", workload->name, name);
}

static int run(const struct workload *workload, const struct request *request)
{
	struct job job = make_job(workload, request);
	int first = request->variant ? find_variant(workload, request->variant) : 0;
	int end = request->variant ? first + 1 : variant_count(workload);

	cutide_name_thread("main");
	const char *no_gpu = start_gpu();
	if (!request->json)
		printf("%s: %s\n", workload->name, workload->lesson);
	int status = EXIT_SKIPPED;
	for (job.variant = first; job.variant < end; job.variant++) {
		job.name = workload->variants[job.variant].name;
		struct variant_result result =
			no_gpu ? (struct variant_result){ workload, job, no_gpu }
			       : run_variant(workload, job);
		(request->json ? facts_print_json : facts_print_text)(&result);
		fflush(stdout);
		if (!result.skipped)
			status = EXIT_SUCCESS;
	}
	return status;
}

int main(int argc, char **argv)
{
	struct request request = parse_options(argc, argv);
	if (argc - optind != (request.list ? 0 : 1)) {
		fputs(usage, stderr);
		refuse("give either --list or the name of one workload");
	}
	return finish(request.list ? list(request.json)
				   : run(find_workload(argv[optind]), &request));
}
