#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Nanoseconds that busy time adds to an I/O on this machine's own cores, in user space.
# vm: none
set -eu

echo "Nanoseconds per I/O, with one in flight for each thread"
printf '%7s %8s %8s %8s\n' threads itself token counter
for ((threads = 1; threads <= $(nproc) && threads <= 64; threads *= 2)); do
	"$KSELFTEST/iotally/busy_threads" time $threads
done
