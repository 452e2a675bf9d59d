#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Busy time over days and years, on a made-up clock: see programs/busy_word.c.
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

run_cases "busy_word "{clock_wraps_in_a_period,sum_wraps_unread,one_period_outlasts_the_word} \
	"busy_word "{disabled_across_a_wrap,queues_overlap_for_a_year}
