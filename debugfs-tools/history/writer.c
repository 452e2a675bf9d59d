// SPDX-License-Identifier: GPL-2.0
/*
 * Write a history. The caller's thread encodes each entry, decides where it goes and
 * queues it. A second thread does all the I/O. So while the disk hangs or is full,
 * sampling goes on, and the entries wait in memory.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "history/history.h"
#include "history/segment.h"
#include "util/message.h"
#include "util/output.h"

/* To reach an entry, a reader decodes those before it in its segment. */
#define MAX_SEGMENT_ENTRIES	120
#define MAX_SEGMENT_BYTES	(8 << 20)
/* Pruning drops whole segments, so each is at most this part of either limit. */
#define MIN_SEGMENTS		8
/* A day of four busy disks at 5 s. */
#define MAX_QUEUED_BYTES	(32 << 20)
#define FULL_PATIENCE_NS	(600 * NSEC_PER_SEC)
#define BLOCK_BYTES		4096

struct job {
	STAILQ_ENTRY(job) link;
	struct segment segment;
	size_t offset;
	/* CLOCK_MONOTONIC of its snapshot. */
	uint64_t time_ns;
	struct buffer bytes;
};

STAILQ_HEAD(queue, job);

struct history {
	const char *directory;
	int directory_fd, lock_fd;
	struct history_limits limits;
	uint64_t interval_ns, segment_ns, segment_bytes;
	pthread_t thread;

	/* Only the caller's thread: the open segment, and its last entry or NULL. */
	struct segment segment;
	size_t nr_entries, size;
	char *last;

	pthread_mutex_t lock;
	/* Under the lock. @nr_calls counts history_add() and history_close(). */
	pthread_cond_t called;
	struct queue queue;
	size_t queued_bytes;
	uint64_t nr_calls, nr_lost, newest_ns, next_eviction;
	bool closing;
};

/*
 * From the start of @segment to that of @next. Between two runs the wall clock
 * proves nothing, and a wrong one must not make the whole history look old.
 */
static uint64_t age_between(const struct history *history, const struct segment *segment,
			    const struct segment *next)
{
	uint64_t ns = MAX(next->start_ns, segment->start_ns) - segment->start_ns;

	return segment->run == next->run ? ns : MIN(ns, history->segment_ns);
}

static void remove_segment(const struct history *history, const char *name)
{
	if (unlinkat(history->directory_fd, name, 0))
		say("cannot remove %s/%s: %m", history->directory, name);
}

/* Remove the oldest segments, so that the limits hold until the segment of @job is full. */
static void prune(const struct history *history, const struct job *job)
{
	uint64_t bytes = roundup(MAX(history->segment_bytes, job->bytes.size), BLOCK_BYTES);
	const struct segment *next = &job->segment;
	struct segment *segments;
	uint64_t age_ns = 0;

	for (ssize_t i = segment_list(history->directory, &segments) - 1; i >= 0; i--) {
		const char *name = segments[i].name;
		struct stat st;

		if (!strcmp(name, job->segment.name) || fstatat(history->directory_fd, name, &st, 0))
			continue;
		bytes += roundup(st.st_size, BLOCK_BYTES);
		if (age_ns >= history->limits.keep_ns || bytes > history->limits.max_bytes)
			remove_segment(history, name);
		age_ns += age_between(history, &segments[i], next);
		next = &segments[i];
	}
	free(segments);
}

/*
 * A disk that stays full must not end the history, so then the oldest segments make room.
 * If another program takes that room too, they go only twice as fast as new ones come.
 * Under the lock.
 */
static bool may_evict(struct history *history, const struct job *job)
{
	if (history->newest_ns < job->time_ns + FULL_PATIENCE_NS ||
	    history->nr_calls < history->next_eviction)
		return false;
	history->next_eviction = history->nr_calls + MAX_SEGMENT_ENTRIES / 2;
	return true;
}

static void evict(const struct history *history, const struct job *job)
{
	struct segment *segments;

	if (segment_list(history->directory, &segments) > 0 && strcmp(segments->name, job->segment.name))
		remove_segment(history, segments->name);
	free(segments);
}

/* Returns 0 once the entry would survive a power cut, or an errno. It may be tried again. */
static int store(const struct history *history, const struct job *job)
{
	int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (job->offset ? 0 : O_CREAT), fd, error = 0;
	ssize_t written = 0;

	if (!job->offset)
		prune(history, job);
	fd = openat(history->directory_fd, job->segment.name, flags, 0666);
	if (fd < 0)
		return errno;
	for (size_t done = 0; written >= 0 && done < job->bytes.size; done += written)
		written = pwrite(fd, job->bytes.data + done, job->bytes.size - done,
				 job->offset + done);
	if (written < 0 || fdatasync(fd) || (!job->offset && fsync(history->directory_fd)))
		error = errno;
	/* Readers take a torn entry for a cut one, should this fail as well. */
	if (error && ftruncate(fd, job->offset))
		error = errno;
	close(fd);
	return error;
}

/* Under the lock. */
static void finish_job(struct history *history, bool stored)
{
	struct job *job = STAILQ_FIRST(&history->queue);

	STAILQ_REMOVE_HEAD(&history->queue, link);
	history->queued_bytes -= job->bytes.size;
	history->nr_lost += !stored;
	free(job->bytes.data);
	free(job);
}

/* Store the queue's entries until one fails, and return its errno. Drops the lock meanwhile. */
static int drain(struct history *history, int last_error)
{
	struct job *job;

	while ((job = STAILQ_FIRST(&history->queue))) {
		bool makes_room = (last_error == ENOSPC || last_error == EDQUOT) && may_evict(history, job);
		int error;

		pthread_mutex_unlock(&history->lock);
		if (makes_room)
			evict(history, job);
		error = store(history, job);
		if (error && error != last_error)
			say("cannot write %s/%s: %s%s", history->directory, job->segment.name,
			    strerror(error), error == ENOENT ? "" : ": keeping the snapshots in memory");
		else if (!error && last_error)
			say("writing to %s again", history->directory);
		last_error = error;
		pthread_mutex_lock(&history->lock);
		/* Someone has removed the segment, and the rest of it makes no sense alone. */
		if (error && error != ENOENT)
			break;
		finish_job(history, !error);
	}
	return last_error;
}

static void *write_entries(void *data)
{
	struct history *history = data;
	uint64_t nr_seen = 0;
	bool closing = false;
	int error = 0;

	pthread_mutex_lock(&history->lock);
	while (!closing) {
		while (nr_seen == history->nr_calls)
			pthread_cond_wait(&history->called, &history->lock);
		nr_seen = history->nr_calls;
		closing = history->closing;
		error = drain(history, error);
	}
	while (!STAILQ_EMPTY(&history->queue))
		finish_job(history, false);
	pthread_mutex_unlock(&history->lock);
	return NULL;
}

/* Anyone who can read the directory could lock that, and so keep the recorder out. */
static void lock_directory(struct history *history)
{
	if (mkdir(history->directory, 0777) && errno != EEXIST)
		die("cannot create %s: %m", history->directory);
	history->directory_fd = open(history->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (history->directory_fd < 0)
		die("cannot keep a history in %s: %m", history->directory);
	history->lock_fd = openat(history->directory_fd, "lock",
				  O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (history->lock_fd >= 0 && !flock(history->lock_fd, LOCK_EX | LOCK_NB))
		return;
	if (errno == EWOULDBLOCK)
		die("another recorder is writing to %s: stop it, or choose another directory",
		    history->directory);
	die("cannot write to %s: %m", history->directory);
}

struct history *history_open(const char *directory, struct history_limits limits,
			     uint64_t interval_ns)
{
	struct history *history = allocated(malloc(sizeof(*history)));
	struct segment *segments;
	sigset_t all, original;
	ssize_t count;

	*history = (struct history){
		.directory = directory,
		.limits = limits,
		.interval_ns = interval_ns,
		.segment_ns = MIN(limits.keep_ns / MIN_SEGMENTS, MAX_SEGMENT_NS),
		.segment_bytes = MIN(limits.max_bytes / MIN_SEGMENTS, MAX_SEGMENT_BYTES),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.called = PTHREAD_COND_INITIALIZER,
		.queue = STAILQ_HEAD_INITIALIZER(history->queue),
	};
	lock_directory(history);
	count = segment_list(directory, &segments);
	if (count < 0)
		die("cannot read %s: %m", directory);
	history->segment.run = count ? segments[count - 1].run : 0;
	free(segments);

	/* Signals are for the caller's thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &original);
	errno = pthread_create(&history->thread, NULL, write_entries, history);
	if (errno)
		die("cannot start a thread: %m");
	pthread_sigmask(SIG_SETMASK, &original, NULL);
	return history;
}

static bool continues_run(const struct history *history, const char *text)
{
	int64_t wall_ns, passed_ns;

	if (!history->last)
		return false;
	wall_ns = entry_number(text, " realtime_ns=") - entry_number(history->last, " realtime_ns=");
	passed_ns = entry_number(text, " time_ns=") - entry_number(history->last, " time_ns=");
	return wall_ns >= 0 && llabs(wall_ns - passed_ns) < CLOCK_STEP_NS;
}

/* Encode @text for the end of the open segment if it fits there, or else for a new one. */
static struct job *make_job(const struct history *history, const char *text)
{
	struct job *job = allocated(calloc(1, sizeof(*job)));
	uint64_t now_ns = entry_number(text, " realtime_ns=");
	uint64_t since_ns = now_ns - history->segment.start_ns;
	bool same_run = continues_run(history, text);

	job->time_ns = entry_number(text, " time_ns=");
	if (same_run && history->nr_entries < MAX_SEGMENT_ENTRIES && since_ns < history->segment_ns) {
		job->segment = history->segment;
		job->offset = history->size;
		segment_put_entry(buffer_open(&job->bytes), history->last, text);
		buffer_close(&job->bytes);
		if (job->offset + job->bytes.size <= history->segment_bytes)
			return job;
		free(job->bytes.data);
	}
	/* In one run, two segments that start at the same time would have the same name. */
	job->segment = segment_named(history->segment.run + (!same_run || !since_ns), now_ns);
	job->offset = 0;
	segment_put_header(buffer_open(&job->bytes), history->interval_ns);
	segment_put_entry(job->bytes.file, "", text);
	buffer_close(&job->bytes);
	return job;
}

void history_add(struct history *history, char *text)
{
	struct job *job = make_job(history, text);

	pthread_mutex_lock(&history->lock);
	history->newest_ns = job->time_ns;
	if (history->queued_bytes < MAX_QUEUED_BYTES) {
		history->segment = job->segment;
		history->nr_entries = job->offset ? history->nr_entries + 1 : 1;
		history->size = job->offset + job->bytes.size;
		history->queued_bytes += job->bytes.size;
		STAILQ_INSERT_TAIL(&history->queue, job, link);
		free(history->last);
		history->last = text;
	} else {
		/* The next entry is encoded from the last queued one, so this is only a gap. */
		history->nr_lost++;
		free(job->bytes.data);
		free(job);
		free(text);
	}
	history->nr_calls++;
	pthread_cond_signal(&history->called);
	pthread_mutex_unlock(&history->lock);
}

bool history_close(struct history *history)
{
	uint64_t nr_lost;

	pthread_mutex_lock(&history->lock);
	history->closing = true;
	history->nr_calls++;
	pthread_cond_signal(&history->called);
	pthread_mutex_unlock(&history->lock);
	pthread_join(history->thread, NULL);

	nr_lost = history->nr_lost;
	if (nr_lost)
		say("%" PRIu64 " snapshots could not be written to %s", nr_lost, history->directory);
	close(history->lock_fd);
	close(history->directory_fd);
	free(history->last);
	free(history);
	return !nr_lost;
}
