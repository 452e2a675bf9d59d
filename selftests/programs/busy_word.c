// SPDX-License-Identifier: GPL-2.0
/*
 * The module's busy time keeps 48 bits of nanoseconds, which wrap in 78 hours.
 * Run its code on a made-up clock, and compare with the intervals' lengths.
 *
 *	busy_word CASE
 */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernel_shims.h"

#define SECOND		1000000000ULL
#define HOUR		(3600 * SECOND)
#define WRAP		(1ULL << (64 - IOTALLY_BUSY_SHIFT))
#define COLLECT_EVERY	(IOTALLY_BUSY_COLLECT_EVERY * SECOND)

/* More than there are bits for riders. */
#define NR_QUEUES	(2 * BITS_PER_LONG + 1)

static struct iotally_busy busy;
static struct iotally_hwq hwqs[NR_QUEUES];
static u64 now, next_collection;

static void start_at(u64 time)
{
	memset(&busy, 0, sizeof(busy));
	iotally_busy_init(&busy, hwqs, NR_QUEUES);
	now = time;
	next_collection = now + COLLECT_EVERY;
	iotally_busy_run(&busy, now, true);
}

/* Let time pass, and collect as the module's timer does. */
static void pass(u64 time)
{
	for (now += time; next_collection <= now; next_collection += COLLECT_EVERY)
		iotally_busy_collect(&busy, next_collection);
}

static void be_busy(u64 time)
{
	start_io(&busy, hwqs, now);
	pass(time);
	end_io(&busy, hwqs, now);
}

static void expect(u64 wanted)
{
	u64 got = iotally_busy_read(&busy, now, 0, 0);

	if (got != wanted)
		errx(1, "at %" PRIu64 ": busy for %" PRIu64 ", not %" PRIu64, now, got, wanted);
}

/* The word's sign changes half way, so try there too. */
static void clock_wraps_in_a_period(void)
{
	for (u64 edge = WRAP / 2; edge <= 4 * WRAP; edge += WRAP / 2) {
		start_at(edge - 1000);
		pass(300);
		start_io(&busy, hwqs, now);
		pass(699);
		expect(699);
		pass(1);
		expect(700);
		pass(50);
		end_io(&busy, hwqs, now);
		pass(1000);
		expect(750);
	}
}

static void sum_wraps_unread(void)
{
	start_at(SECOND);
	for (int day = 0; day < 30; day++) {
		be_busy(23 * HOUR + 1);
		pass(HOUR);
	}
	expect(30 * (23 * HOUR + 1));
}

static void one_period_outlasts_the_word(void)
{
	start_at(SECOND);
	start_io(&busy, hwqs, now);
	pass(3 * WRAP + 7);
	expect(3 * WRAP + 7);
	pass(WRAP);
	end_io(&busy, hwqs, now);
	pass(2 * WRAP);
	expect(4 * WRAP + 7);
}

static void disabled_across_a_wrap(void)
{
	start_at(SECOND);
	be_busy(HOUR);
	iotally_busy_run(&busy, now, false);
	be_busy(WRAP + HOUR);
	iotally_busy_run(&busy, now, true);
	be_busy(5);
	expect(HOUR + 5);
}

/* A reader takes the time first, and the period ends before it gets to the word. */
static void a_late_reader_loses_nothing(void)
{
	u64 read_at;

	start_at(SECOND);
	read_at = now + 1000;
	be_busy(1050);
	pass(50);
	if (iotally_busy_read(&busy, read_at, now - read_at, 0) != 1000)
		errx(1, "busy for %" PRIu64 " of 1000", busy.total);
	pass(SECOND);
	expect(1050);
}

/* About a hundred wraps, with up to four queues busy at once. */
static void queues_overlap_for_a_year(void)
{
	unsigned int queues = 0;
	u64 wanted = 0;

	start_at(SECOND);
	while (now < 365 * 24 * HOUR) {
		static const unsigned int numbers[] = { 0, 1, BITS_PER_LONG + 1, NR_QUEUES - 1 };
		unsigned int which = random() % 4, queue = 1 << which;
		u64 time = random() * 1001ULL;

		if (queues & queue)
			end_io(&busy, hwqs + numbers[which], now);
		else
			start_io(&busy, hwqs + numbers[which], now);
		queues ^= queue;
		pass(time);
		wanted += queues ? time : 0;
		if (random() % 500 == 0)
			expect(wanted);
	}
	expect(wanted);
}

#define CASE(function) { #function, function }

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(clock_wraps_in_a_period),
	CASE(sum_wraps_unread),
	CASE(one_period_outlasts_the_word),
	CASE(disabled_across_a_wrap),
	CASE(a_late_reader_loses_nothing),
	CASE(queues_overlap_for_a_year),
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	errx(2, "usage: busy_word CASE");
}
