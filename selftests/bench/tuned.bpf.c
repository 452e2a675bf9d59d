// SPDX-License-Identifier: GPL-2.0
/*
 * The peer that iotally's cost is held against: one program at completion,
 * one look-up in a per-CPU array, and the kernel's own timestamps. With FULL it
 * keeps bytes, errors and three histograms; without, one histogram.
 */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define MAX_QUEUES	64
#define NR_OPS		4
#define NR_BUCKETS	32

struct request_queue {
	int id;
} __attribute__((preserve_access_index));

struct request {
	struct request_queue *q;
	unsigned int cmd_flags;
	__u64 start_time_ns;
	__u64 io_start_time_ns;
} __attribute__((preserve_access_index));

struct tally {
	__u64 service[NR_BUCKETS];
#ifdef FULL
	__u64 wait[NR_BUCKETS];
	__u64 size[NR_BUCKETS];
	__u64 bytes;
	__u64 errors;
#endif
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, MAX_QUEUES * NR_OPS);
	__type(key, __u32);
	__type(value, struct tally);
} tallies SEC(".maps");

/* BPF has no instruction for this. A search that branches runs the fewest. */
static __always_inline __u64 log2_of(__u64 value)
{
	__u64 log = 0;
	int step;

#pragma unroll
	for (step = NR_BUCKETS / 2; step; step /= 2) {
		if (value >> step) {
			value >>= step;
			log += step;
		}
	}
	return log % NR_BUCKETS;
}

SEC("tp_btf/block_rq_complete")
int BPF_PROG(complete, struct request *rq, __u8 status, unsigned int bytes)
{
	__u32 op = rq->cmd_flags & 0xff, key = rq->q->id * NR_OPS + op;
	struct tally *tally;

	if (op >= NR_OPS)
		return 0;
	tally = bpf_map_lookup_elem(&tallies, &key);
	if (!tally)
		return 0;
	tally->service[log2_of(bpf_ktime_get_ns() - rq->io_start_time_ns)]++;
#ifdef FULL
	tally->wait[log2_of(rq->io_start_time_ns - rq->start_time_ns)]++;
	tally->size[log2_of(bytes)]++;
	tally->bytes += bytes;
	if (status)
		tally->errors++;
#endif
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
