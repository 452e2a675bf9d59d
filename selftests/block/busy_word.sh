#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The code of busy time in user space: over years, and in races. See programs/busy_*.c.
# once: it does not load the module
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

a_lost_barrier_shows() {
	assert_fails "the token is" busy_races "$1"
}

run_cases "busy_word "{clock_wraps_in_a_period,sum_wraps_unread,one_period_outlasts_the_word} \
	"busy_word "{disabled_across_a_wrap,a_late_reader_loses_nothing,queues_overlap_for_a_year} \
	busy_races "busy_threads check "{2,5} \
	"a_lost_barrier_shows "{atomic_{fetch_inc,dec_and_test},atomic_long_{fetch_or,xchg},atomic64_{,try_}cmpxchg}
