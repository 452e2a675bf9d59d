// SPDX-License-Identifier: GPL-2.0
/*
 * Run the module's busy time on made-up CPUs, which take turns at random between any two
 * memory accesses, and read stale values wherever no barrier forbids it. Whenever all of
 * them are between two calls, the token must be with a busy queue, or with none if all
 * are idle. The time must be exact, as the clock moves only then.
 *
 *	busy_races [OPERATION]	that atomic operation loses its ordering
 */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <ucontext.h>

#include "weak_memory.h"
#include "kernel_shims.h"

#define CPUS		4
#define NR_QUEUES	3
#define ROUNDS		20000
#define MOST_CALLS	4
#define STACK_SIZE	65536

static struct cpu {
	ucontext_t context;
	struct observer observer;
	struct iotally_hwq *in_flight_on;
	bool has_work;
	char stack[STACK_SIZE];
} cpus[CPUS], *current;

static ucontext_t scheduler;
static struct iotally_busy busy;
static struct iotally_hwq hwqs[NR_QUEUES];
static u64 now;

static struct observer *let_others_run(void)
{
	if (!current)
		return NULL;
	swapcontext(&current->context, &scheduler);
	return &current->observer;
}

static void work(void)
{
	for (int calls = random() % MOST_CALLS; calls; calls--) {
		struct iotally_hwq *hwq = current->in_flight_on;

		current->in_flight_on = hwq ? NULL : hwqs + random() % NR_QUEUES;
		if (hwq)
			end_io(&busy, hwq, now);
		else
			start_io(&busy, current->in_flight_on, now);
	}
	current->has_work = false;
}

static void prepare(struct cpu *cpu)
{
	getcontext(&cpu->context);
	cpu->context.uc_stack = (stack_t){ .ss_sp = cpu->stack, .ss_size = STACK_SIZE };
	cpu->context.uc_link = &scheduler;
	makecontext(&cpu->context, work, 0);
	cpu->observer = (struct observer){};
	cpu->has_work = true;
}

/* Long turns let a CPU do whole calls while another is in the middle of one. */
static void run_round(void)
{
	int working = CPUS;

	forget_old_values();
	for (int i = 0; i < CPUS; i++)
		prepare(&cpus[i]);
	while (working) {
		current = &cpus[random() % CPUS];
		for (int steps = 1 << random() % 6; steps && current->has_work; steps--) {
			swapcontext(&scheduler, &current->context);
			working -= !current->has_work;
		}
	}
	current = NULL;
}

int main(int argc, char **argv)
{
	u64 wanted = 0;

	unordered = argc > 1 ? argv[1] : "";
	iotally_busy_init(&busy, hwqs, NR_QUEUES);
	iotally_busy_run(&busy, now, true);
	for (int round = 0; round < ROUNDS; round++) {
		unsigned int token;
		bool any = false;

		run_round();
		for (int i = 0; i < CPUS; i++)
			any |= !!cpus[i].in_flight_on;
		token = (u16)busy.word;
		if (token ? !hwqs[token - 1].in_flight : any)
			errx(1, "round %d: the token is %u, and the disk is %s", round, token,
			     any ? "busy" : "idle");
		now += 1001;
		wanted += any ? 1001 : 0;
		if (iotally_busy_read(&busy, now, 0, 0) != wanted)
			errx(1, "round %d: busy for %" PRIu64 ", not %" PRIu64, round, busy.total, wanted);
	}
	return 0;
}
