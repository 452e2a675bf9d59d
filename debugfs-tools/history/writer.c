// SPDX-License-Identifier: GPL-2.0
/*
 * Write a history. The caller's thread encodes each entry, decides where it goes and
 * queues it. A second thread does all the I/O. So while the disk hangs or is full,
 * sampling goes on, and the entries wait in memory.
 */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "history/history.h"
#include "history/store.h"
#include "util/message.h"
#include "util/output.h"

/* To reach an entry, a reader decodes those before it in its segment. */
#define MAX_SEGMENT_ENTRIES	120
/* A day of four busy disks at 5 s. */
#define MAX_QUEUED_BYTES	(32 << 20)
#define FULL_PATIENCE_NS	(600 * NSEC_PER_SEC)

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
	uint64_t interval_ns, segment_ns, segment_bytes;
	pthread_t thread;

	/* Only the second thread. */
	struct store store;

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
	bool closing, is_lost;
};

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
	struct store *store = &history->store;
	struct job *job;

	while (!history->is_lost && (job = STAILQ_FIRST(&history->queue))) {
		bool makes_room = (last_error == ENOSPC || last_error == EDQUOT) && may_evict(history, job);
		int error;

		pthread_mutex_unlock(&history->lock);
		if (makes_room)
			prune_oldest(store->directory, store->directory_fd, job->offset ? &store->segment : &job->segment);
		error = store_add(store, job->offset ? NULL : &job->segment, &job->bytes);
		if (error && error != last_error && !store->is_lost)
			say("cannot write %s/%s: %s: keeping the snapshots in memory", history->directory,
			    job->segment.name, strerror(error));
		else if (!error && last_error)
			say("writing to %s again", history->directory);
		last_error = error;
		pthread_mutex_lock(&history->lock);
		history->is_lost = store->is_lost;
		if (error)
			break;
		finish_job(history, true);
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
	if (history->store.was_missing)
		drain(history, error);
	while (!STAILQ_EMPTY(&history->queue))
		finish_job(history, false);
	pthread_mutex_unlock(&history->lock);
	return NULL;
}

struct history *history_open(const char *directory, struct history_limits limits,
			     uint64_t interval_ns)
{
	struct history *history = allocated(malloc(sizeof(*history)));
	struct pruner pruner = pruner_new(limits, interval_ns);
	sigset_t all, original;

	*history = (struct history){
		.directory = directory,
		.interval_ns = interval_ns,
		.segment_ns = pruner.segment_ns,
		.segment_bytes = pruner.segment_bytes,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.called = PTHREAD_COND_INITIALIZER,
		.queue = STAILQ_HEAD_INITIALIZER(history->queue),
	};
	history->segment.run = store_open(&history->store, directory, pruner);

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
	return wall_ns >= 0 && llabs(wall_ns - passed_ns) < CLOCK_STEP_NS &&
	       (uint64_t)wall_ns < gap_ns(history->interval_ns);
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

bool history_add(struct history *history, char *text)
{
	struct job *job = make_job(history, text);
	bool is_lost;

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
	is_lost = history->is_lost;
	pthread_cond_signal(&history->called);
	pthread_mutex_unlock(&history->lock);
	return !is_lost;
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
	store_close(&history->store);
	free(history->last);
	free(history);
	return !nr_lost;
}
