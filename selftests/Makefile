# SPDX-License-Identifier: GPL-2.0
# Each folder of tests is a kselftest collection. vm/build runs this, and says
# where the framework (KSFT) and the built library (TOOLS) are.

TESTS := $(filter-out bench/% install/% lib/% vm/%,$(wildcard */*.sh))
TEST_FILES := lib $(patsubst %/,%,$(sort $(dir $(TESTS))))
TEST_GEN_FILES := $(patsubst programs/%.c,%,$(wildcard programs/*.c))
TEST_GEN_FILES += measure

CFLAGS += -O2 -g -Wall -Wextra -Werror -I$(KSFT) -I../include/uapi -I../include
LDLIBS += -pthread

include $(KSFT)/lib.mk

# The lines of kselftest-list.txt.
list:
	@printf 'iotally/%s\n' $(subst /,:,$(sort $(TESTS)))

.PHONY: list

$(OUTPUT)/%: programs/%.c $(wildcard programs/*.h)
	$(LINK.c) $< $(LDLIBS) -o $@

# These use the shared library, as an application would.
$(OUTPUT)/task_library $(OUTPUT)/measure: LDLIBS += -L$(TOOLS) -liotally -Wl,-rpath,$(TOOLS)
$(OUTPUT)/measure: ../debugfs-tools/examples/measure.c
	$(LINK.c) $< $(LDLIBS) -o $@

# These compile a file of the module. kernel_shims.h stands for the kernel's headers.
BUSY := $(addprefix ../driver/block/disk/,busy.c busy.h hwq.h)
$(OUTPUT)/busy_%: programs/busy_%.c programs/kernel_shims.h programs/weak_memory.h $(BUSY)
	mkdir -p $@.include/linux
	for header in $$(sed -n 's/^#include <\(linux.*\)>/\1/p' $(BUSY)); do \
		: >$@.include/$$header; \
	done
	$(LINK.c) -fno-strict-overflow -I$@.include -I../driver $< $(LDLIBS) -o $@

$(OUTPUT)/profile_target: CFLAGS += -fPIE -pie -fomit-frame-pointer
