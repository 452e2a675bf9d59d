/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel as driver/block/disk/busy.c needs. Only one thread may read the time. */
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

/*
 * An operation orders as much as the kernel's does. A plain read orders nothing. An update that
 * returns a value has a full barrier on each side, unless it is a cmpxchg that fails.
 * They run on the hardware, unless the program has included weak_memory.h.
 */
#ifndef WEAK_MEMORY_H
#if defined(__x86_64__) || defined(__s390x__)
#define barrier_at_update()	__atomic_signal_fence(__ATOMIC_SEQ_CST)
#else
#define barrier_at_update()	__atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif
#define load(word, acquire)	__atomic_load_n(word, (acquire) ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED)
#define before_update(word, full)	((full) ? barrier_at_update() : (void)0)
#define after_update(word, wrote, full)	((wrote) && (full) ? barrier_at_update() : (void)0)
#define is_ordered(name)		true
#endif

#define update(word, full, operation, ...) ({					\
	before_update(word, full);						\
	__auto_type was = __atomic_##operation(word, __VA_ARGS__, __ATOMIC_RELAXED);	\
	after_update(word, true, full);						\
	was;									\
})

#define update_if(word, full, old, new) ({					\
	before_update(word, full);						\
	bool wrote = __atomic_compare_exchange_n(word, old, new, false,		\
						 __ATOMIC_RELAXED, __ATOMIC_RELAXED);	\
	after_update(word, wrote, full);					\
	wrote;									\
})

#define atomic_read(word)		load(word, false)
#define atomic64_read			atomic_read
#define atomic_long_read		atomic_read
#define atomic64_read_acquire(word)	load(word, is_ordered("atomic64_read_acquire"))
#define atomic_long_read_acquire(word)	load(word, is_ordered("atomic_long_read_acquire"))
#define atomic_long_or(bits, word)	((void)update(word, false, fetch_or, bits))
#define atomic_fetch_inc(word)		update(word, is_ordered("atomic_fetch_inc"), fetch_add, 1)
#define atomic_dec_and_test(word) \
	(update(word, is_ordered("atomic_dec_and_test"), fetch_sub, 1) == 1)
#define atomic_long_fetch_or(bits, word) \
	update(word, is_ordered("atomic_long_fetch_or"), fetch_or, bits)
#define atomic_long_xchg(word, new)	update(word, is_ordered("atomic_long_xchg"), exchange_n, new)
#define atomic64_try_cmpxchg(word, old, new) \
	update_if(word, is_ordered("atomic64_try_cmpxchg"), old, new)
#define atomic64_cmpxchg(word, old, new) ({					\
	s64 found = old;							\
	update_if(word, is_ordered("atomic64_cmpxchg"), &found, new);		\
	found;									\
})

static inline s64 sign_extend64(u64 value, int sign_bit)
{
	u64 sign = 1ULL << sign_bit;

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}

#include "block/disk/busy.c"

/* As iotally_hwq_enter() and iotally_hwq_leave(). */
static inline void start_io(struct iotally_busy *busy, struct iotally_hwq *hwq, u64 now)
{
	if (!atomic_fetch_inc(&hwq->in_flight))
		iotally_busy_enter(busy, hwq, now);
}

static inline void end_io(struct iotally_busy *busy, struct iotally_hwq *hwq, u64 now)
{
	if (atomic_dec_and_test(&hwq->in_flight))
		iotally_busy_leave(busy, hwq, now);
}

#endif /* KERNEL_SHIMS_H */
