#include "analysis/live/board.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/error.h"
#include "analysis/order/names.h"
#include "analysis/units.h"
#include "tracepoints/events/names.h"

#define MAX_GPUS 1024
#define MAX_TEXT_BYTES 1024

char *board_text(const char *text)
{
	if (!text || !*text || g_str_equal(text, TEXT_UNKNOWN))
		return NULL;
	return g_utf8_make_valid(text, (gssize)strnlen(text, MAX_TEXT_BYTES));
}

char *board_kernel_name(const char *symbol)
{
	struct names *names = names_new();
	names_define(names, 1, symbol);
	uint32_t index = names_refer(names, 1);
	names_complete(names);
	char *name = g_strdup(names_text(names, names_resolve(names, index)));
	names_free(names);
	return name;
}

static void gpu_free(void *data)
{
	struct gpu *gpu = data;
	g_free((char *)gpu->info.label);
	g_free((char *)gpu->info.name);
	g_free((char *)gpu->info.uuid);
	g_free((char *)gpu->info.host);
	series_free(gpu->series);
	g_free(gpu);
}

struct gpu *board_find(const struct board *board, const char *uuid, const char *host)
{
	g_autofree char *known = board_text(uuid);
	for (guint i = 0; known && i < board->gpus->len; i++) {
		struct gpu *gpu = board_gpu(board, i);
		if (g_strcmp0(gpu->info.uuid, known) == 0 && g_strcmp0(gpu->info.host, host) == 0)
			return gpu;
	}
	return NULL;
}

bool board_refuse(GError **error)
{
	g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
		    "intervals can be shown for at most %d devices; take fewer hosts at a time",
		    MAX_GPUS);
	return false;
}

struct gpu *board_add(struct board *board, struct view_device info, uint64_t pid, int64_t since_ns)
{
	if (board->gpus->len > MAX_GPUS)
		return NULL;
	int64_t start_ns = MAX(since_ns, board->view->origin_ns);
	start_ns -= (start_ns - board->view->origin_ns) % board->view->interval_ns;
	struct gpu *gpu = g_new(struct gpu, 1);
	*gpu = (struct gpu){
		{ info.ordinal, NULL, board_text(info.name), board_text(info.uuid),
		  g_strdup(info.host) },
		pid,
		series_new(start_ns, board->memory_pieces),
		.first_ns = start_ns,
		.written_ns = start_ns,
		.announced_ns = start_ns,
	};
	g_ptr_array_add(board->gpus, gpu);
	return gpu;
}

void board_open(struct board *board, struct view *view, int64_t begin_ns, size_t memory_pieces)
{
	*board = (struct board){ view, memory_pieces, begin_ns,
				 g_ptr_array_new_with_free_func(gpu_free) };
	board_add(board, (struct view_device){ 0 }, 0, 0);
}

void board_close(struct board *board)
{
	g_clear_pointer(&board->gpus, g_ptr_array_unref);
}

/* NULL if no device has it. */
static const struct gpu *labelled(const struct board *board, const char *label)
{
	for (guint i = 0; i < board->gpus->len; i++)
		if (g_strcmp0(board_gpu(board, i)->info.label, label) == 0)
			return board_gpu(board, i);
	return NULL;
}

/* Labels that are already written stay, so only the later of two alike gets a detail. */
static char *new_label(const struct board *board, const struct gpu *gpu)
{
	g_autofree char *plain = g_strdup_printf("GPU %u", gpu->info.ordinal);
	const struct gpu *other = labelled(board, plain);
	if (!other)
		return g_steal_pointer(&plain);
	char *label = gpu->info.host && g_strcmp0(gpu->info.host, other->info.host) != 0
			      ? g_strdup_printf("%s (%s)", plain, gpu->info.host)
			      : g_strdup_printf("%s (pid %" PRIu64 ")", plain, gpu->first_pid);
	for (unsigned number = 2; labelled(board, label); number++) {
		g_free(label);
		label = g_strdup_printf("%s (#%u)", plain, number);
	}
	return label;
}

static bool is_none(const struct board *board, const struct gpu *gpu)
{
	return gpu == board_gpu(board, 0);
}

/* A process sees many devices that it never uses. */
static bool is_shown(const struct board *board, const struct gpu *gpu, struct span time)
{
	if (!is_none(board, gpu))
		return gpu->used || gpu->awaited;
	for (guint i = 1; i < board->gpus->len; i++) {
		const struct gpu *other = board_gpu(board, i);
		if ((other->used || other->awaited) && other->first_ns < time.end_ns)
			return false;
	}
	return true;
}

static void write_row(struct board *board, struct gpu *gpu, struct view_row row)
{
	if (!is_none(board, gpu)) {
		row.device = &gpu->info;
		if (!gpu->info.label) {
			gpu->info.label = new_label(board, gpu);
			view_introduce(board->view, row.time.start_ns, &gpu->info);
		}
	}
	view_row(board->view, &row);
}

static void write_interval(struct board *board, struct gpu *gpu, int64_t end_ns)
{
	struct view_row row = { .time = { gpu->written_ns, end_ns },
				.figures = series_close(gpu->series, end_ns),
				.was_pending = gpu->written_ns < gpu->announced_ns };
	gpu->written_ns = end_ns;
	gpu->announced_ns = MAX(gpu->announced_ns, end_ns);
	if (row.was_pending || is_shown(board, gpu, row.time))
		write_row(board, gpu, row);
	if (row.figures.late && gpu->info.label)
		view_note(board->view, row.time.start_ns,
			  "%s: %s came too late for the lines above, and will be in the total",
			  gpu->info.label,
			  counted_text(row.figures.late, "record", "records").text);
}

static int64_t next_end_ns(const struct board *board, const struct gpu *gpu)
{
	if (gpu->written_ns < gpu->announced_ns)
		return gpu->written_ns + board->view->interval_ns;
	return view_interval_end_ns(board->view, gpu->series, gpu->written_ns, gpu->known_ns);
}

/* The one that is furthest behind, of those with a whole interval known; NULL if there is none. */
static struct gpu *next_known(const struct board *board)
{
	struct gpu *next = NULL;
	for (guint i = 0; i < board->gpus->len; i++) {
		struct gpu *gpu = board_gpu(board, i);
		if (gpu->known_ns - gpu->written_ns >= board->view->interval_ns &&
		    (!next || gpu->written_ns < next->written_ns))
			next = gpu;
	}
	return next;
}

static void announce(struct board *board, struct gpu *gpu, int64_t due_ns)
{
	int64_t interval_ns = board->view->interval_ns;
	for (; due_ns - gpu->announced_ns >= interval_ns; gpu->announced_ns += interval_ns) {
		struct span time = { gpu->announced_ns, gpu->announced_ns + interval_ns };
		if (!is_shown(board, gpu, time))
			return;
		write_row(board, gpu, (struct view_row){ .time = time, .pending = true });
	}
}

void board_take(struct gpu *gpu, struct piece piece)
{
	if (piece.time.start_ns < gpu->first_ns) {
		if (piece.time.end_ns <= gpu->first_ns)
			return;
		piece = piece_rest(piece, gpu->first_ns);
	}
	series_add(gpu->series, piece);
}

static bool any_used(const struct board *board)
{
	bool used = false;
	for (guint i = 0; i < board->gpus->len; i++)
		used |= board_gpu(board, i)->used;
	return used;
}

void board_reset(struct board *board, int64_t known_ns)
{
	bool used = any_used(board);
	for (guint i = 0; i < board->gpus->len; i++) {
		board_gpu(board, i)->known_ns = known_ns;
		board_gpu(board, i)->awaited &= !used;
	}
}

void board_write(struct board *board, int64_t due_ns)
{
	for (struct gpu *gpu; (gpu = next_known(board));)
		write_interval(board, gpu, next_end_ns(board, gpu));
	for (guint i = 0; i < board->gpus->len; i++) {
		struct gpu *gpu = board_gpu(board, i);
		series_release(gpu->series, gpu->known_ns);
		announce(board, gpu, due_ns);
	}
}

static void write_total(struct board *board, struct gpu *gpu, int64_t end_ns, int64_t lost_events)
{
	struct view_row row = { .time = { board->begin_ns, end_ns },
				.figures = series_total(gpu->series),
				.total = true,
				.flawed = board->view->flawed,
				.lost_events = lost_events };
	write_row(board, gpu, row);
}

void board_finish(struct board *board, int64_t now_ns, int64_t lost_events)
{
	int64_t end_ns = now_ns;
	for (guint i = 0; i < board->gpus->len; i++)
		end_ns = MAX(end_ns, series_end_ns(board_gpu(board, i)->series));
	board_reset(board, end_ns);
	board_write(board, 0);

	for (guint i = 0; i < board->gpus->len; i++) {
		struct gpu *gpu = board_gpu(board, i);
		/* Also those of no length that lie at the very end. */
		series_release(gpu->series, end_ns + 1);
		if (series_empty_until_ns(gpu->series) <= end_ns)
			write_interval(board, gpu, end_ns);
	}
	bool used = any_used(board), written = false;
	for (guint i = 1; i < board->gpus->len; i++) {
		struct gpu *gpu = board_gpu(board, i);
		if (used ? gpu->used : gpu->awaited) {
			write_total(board, gpu, end_ns, lost_events);
			written = true;
		}
	}
	if (!written)
		write_total(board, board_gpu(board, 0), end_ns, lost_events);
}
