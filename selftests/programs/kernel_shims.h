/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel as driver/block/busy.c needs. Only one thread may read the time. */
#ifndef KERNEL_SHIMS_H
#define KERNEL_SHIMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;
#define atomic_t int
#define atomic64_t s64
#define atomic_long_t long
#define spinlock_t int

/* So that a number of jiffies is one of seconds. */
#undef HZ
#define HZ 1

#define ____cacheline_aligned_in_smp __attribute__((aligned(64)))
#define BITS_PER_LONG		64
#define likely(condition)	(condition)
#define min			MIN
#define max			MAX
#define __ffs(word)		__builtin_ctzl(word)
#define __fls(word)		(BITS_PER_LONG - 1 - __builtin_clzl(word))
#define spin_lock_init(lock)	((void)(lock))
#define spin_lock(lock)		((void)(lock))
#define spin_unlock(lock)	((void)(lock))

/* A test may define these, to count writes or to let another queue in between two accesses. */
#ifndef before_read
#define before_read()		((void)0)
#define before_write()		((void)0)
#endif

#define atomic_read(word)	(before_read(), __atomic_load_n(word, __ATOMIC_SEQ_CST))
#define atomic64_read			atomic_read
#define atomic64_read_acquire		atomic_read
#define atomic_long_read		atomic_read
#define atomic_long_read_acquire	atomic_read
#define atomic_long_fetch_or(bits, word) \
	(before_write(), __atomic_fetch_or(word, bits, __ATOMIC_SEQ_CST))
#define atomic_long_xchg(word, new) \
	(before_write(), __atomic_exchange_n(word, new, __ATOMIC_SEQ_CST))
#define atomic64_cmpxchg(word, old, new) \
	(before_write(), __sync_val_compare_and_swap(word, old, new))
#define atomic64_try_cmpxchg(word, old, new) \
	(before_write(),		     \
	 __atomic_compare_exchange_n(word, old, new, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))

static inline s64 sign_extend64(u64 value, int sign_bit)
{
	u64 sign = 1ULL << sign_bit;

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}

#include "block/busy.c"

/* As iotally_hwq_enter() and iotally_hwq_leave(). */
static inline void start_io(struct iotally_busy *busy, struct iotally_hwq *hwq, u64 now)
{
	if (!__atomic_fetch_add(&hwq->in_flight, 1, __ATOMIC_SEQ_CST))
		iotally_busy_enter(busy, hwq, now);
}

static inline void end_io(struct iotally_busy *busy, struct iotally_hwq *hwq, u64 now)
{
	if (!__atomic_sub_fetch(&hwq->in_flight, 1, __ATOMIC_SEQ_CST))
		iotally_busy_leave(busy, hwq, now);
}

#endif /* KERNEL_SHIMS_H */
