// SPDX-License-Identifier: GPL-2.0
/* From a sample's registers and copy of the stack to a call chain, on libdw. */
#include <string.h>

#include "profile/unwind.h"
#include "util/message.h"

/*
 * The registers to sample. dwarf_registers[] has perf's number for each of
 * DWARF's, and ADDRESS_MASK the bits of a saved word that make an address.
 */
#if defined(__x86_64__)
#include <asm/perf_regs.h>

#define REGISTER_SP	PERF_REG_X86_SP
#define REGISTER_PC	PERF_REG_X86_IP
#define ADDRESS_MASK	UINT64_MAX

static const uint8_t dwarf_registers[] = {
	PERF_REG_X86_AX, PERF_REG_X86_DX, PERF_REG_X86_CX, PERF_REG_X86_BX,
	PERF_REG_X86_SI, PERF_REG_X86_DI, PERF_REG_X86_BP, PERF_REG_X86_SP,
	PERF_REG_X86_R8, PERF_REG_X86_R9, PERF_REG_X86_R10, PERF_REG_X86_R11,
	PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
	PERF_REG_X86_IP,
};
#elif defined(__aarch64__)
#include <asm/perf_regs.h>

#define REGISTER_SP	PERF_REG_ARM64_SP
#define REGISTER_PC	PERF_REG_ARM64_PC
/* Pointer authentication signs return addresses in the bits above. */
#define ADDRESS_MASK	((1ULL << 48) - 1)

static const uint8_t dwarf_registers[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
	24, 25, 26, 27, 28, 29, PERF_REG_ARM64_LR, PERF_REG_ARM64_SP,
};
#else
#define REGISTER_SP	0
#define REGISTER_PC	0
#define ADDRESS_MASK	0

static const uint8_t dwarf_registers[1];
#endif

/* The sample that is being unwound. libdw keeps a pointer to it in every unwinder. */
static struct walk {
	struct process *process;
	const uint64_t *registers;
	const char *stack;
	uint64_t stack_start, stack_size;
	struct site **chain;
	size_t depth;
} current_walk;

static uint64_t register_mask;

void unwind_check_architecture(void)
{
	if (!ADDRESS_MASK)
		die("profile can unwind call chains only on x86-64 and arm64: use 'perf record' here");
}

void unwind_request(struct perf_event_attr *attr, uint32_t stack_bytes)
{
	register_mask = 1ULL << REGISTER_PC;
	for (size_t i = 0; i < ARRAY_SIZE(dwarf_registers); i++)
		register_mask |= 1ULL << dwarf_registers[i];
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = register_mask;
	attr->sample_stack_user = stack_bytes;
}

/* A sample has only the registers of the mask, in order. */
static uint64_t sampled_register(const struct walk *walk, int number)
{
	return walk->registers[__builtin_popcountll(register_mask & ((1ULL << number) - 1))];
}

static pid_t next_thread(Dwfl *dwfl, void *walk, void **thread)
{
	if (*thread)
		return 0;
	*thread = walk;
	return dwfl_pid(dwfl);
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *argument)
{
	const struct walk *walk = argument;
	uint64_t offset = address - walk->stack_start;

	(void)dwfl;
	if (offset >= walk->stack_size || walk->stack_size - offset < sizeof(*word))
		return false;
	memcpy(word, walk->stack + offset, sizeof(*word));
	*word &= ADDRESS_MASK;
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *walk)
{
	Dwarf_Word values[ARRAY_SIZE(dwarf_registers)];

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = sampled_register(walk, dwarf_registers[i]) & ADDRESS_MASK;
	dwfl_thread_state_register_pc(thread, sampled_register(walk, REGISTER_PC));
	return dwfl_thread_state_registers(thread, 0, ARRAY_SIZE(values), values);
}

/* One file may be mapped in pieces, and libdw takes it only once. */
static bool is_first_piece(const struct process *process, const struct mapping *mapping)
{
	for (const struct mapping *other = process->mappings; other < mapping; other++)
		if (other->binary == mapping->binary && other->bias == mapping->bias)
			return false;
	return true;
}

/* Not the standard search, which may wait for a server while samples pile up. */
static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_build_id_find_debuginfo };

static const Dwfl_Thread_Callbacks thread_callbacks = {
	.next_thread = next_thread,
	.memory_read = read_memory,
	.set_initial_registers = set_registers,
};

static void make_unwinder(struct process *process)
{
	Elf *architecture = NULL;

	process->unwinder = allocated(dwfl_begin(&callbacks));
	for (size_t i = 0; i < process->nr_mappings; i++) {
		struct mapping *mapping = &process->mappings[i];

		/* Without the file, offsets in it stand for addresses. */
		mapping->bias = mapping->start - mapping->offset;
		if (!binary_open(mapping->binary, process->pid))
			continue;
		mapping->bias = binary_bias(mapping->binary, mapping->start, mapping->offset,
					    mapping->end - mapping->start);
		architecture = architecture ?: mapping->binary->elf;
		if (is_first_piece(process, mapping))
			binary_report(mapping->binary, process->unwinder, mapping->bias);
	}
	dwfl_report_end(process->unwinder, NULL, NULL);
	if (architecture)
		dwfl_attach_state(process->unwinder, architecture, process->pid, &thread_callbacks,
				  &current_walk);
}

static struct site *find_site(const struct process *process, uint64_t address)
{
	for (size_t i = 0; i < process->nr_mappings; i++) {
		const struct mapping *mapping = &process->mappings[i];

		if (address >= mapping->start && address < mapping->end)
			return binary_site(mapping->binary, address - mapping->bias);
	}
	return &unknown_site;
}

static int add_frame(Dwfl_Frame *frame, void *argument)
{
	struct walk *walk = argument;
	bool was_interrupted;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &was_interrupted))
		return DWARF_CB_ABORT;
	/* A return address may already belong to the next function. */
	walk->chain[walk->depth++] = find_site(walk->process, was_interrupted ? pc : pc - 1);
	return walk->depth < MAX_DEPTH ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* Returns the sample's ABI: without one, there is nothing else. */
static uint64_t read_sample(struct walk *walk, const uint64_t *words)
{
	uint64_t abi = *words++, room;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return abi;
	walk->registers = words;
	words += __builtin_popcountll(register_mask);
	room = *words++;
	walk->stack = (const char *)words;
	walk->stack_start = sampled_register(walk, REGISTER_SP);
	walk->stack_size = room ? words[room / sizeof(*words)] : 0;
	return abi;
}

size_t unwind(struct process *process, const uint64_t *words, struct site *chain[MAX_DEPTH])
{
	struct walk *walk = &current_walk;
	uint64_t abi;

	*walk = (struct walk){ .process = process, .chain = chain };
	abi = read_sample(walk, words);
	/* The workers of io_uring are threads that have no user stack. */
	if (abi == PERF_SAMPLE_REGS_ABI_NONE || !walk->stack_start) {
		chain[0] = &kernel_site;
		return 1;
	}

	if (!process->unwinder)
		make_unwinder(process);
	/* An error only ends the chain: the copy of the stack has to end somewhere. */
	if (abi == PERF_SAMPLE_REGS_ABI_64)
		dwfl_getthread_frames(process->unwinder, process->pid, add_frame, walk);
	/* Without tables libdw tries frame pointers, and may run off into data. */
	while (walk->depth && chain[walk->depth - 1] == &unknown_site)
		walk->depth--;
	if (!walk->depth)
		chain[walk->depth++] = find_site(process, sampled_register(walk, REGISTER_PC));
	return walk->depth;
}
