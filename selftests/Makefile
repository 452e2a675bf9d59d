# SPDX-License-Identifier: GPL-2.0
# A kselftest collection. vm/build runs this, and says where the framework
# (KSFT) and the built library (TOOLS) are.

TEST_FILES := lib.sh disks.sh settled.awk splats settings
TEST_PROGS := $(filter-out $(TEST_FILES),$(wildcard *.sh))
TEST_GEN_FILES := $(patsubst programs/%.c,%,$(wildcard programs/*.c))

CFLAGS += -O2 -g -Wall -Wextra -Werror -I$(KSFT) -I../include -I../include/uapi
LDLIBS += -pthread

include $(KSFT)/lib.mk

$(OUTPUT)/%: programs/%.c $(wildcard programs/*.h)
	$(LINK.c) $< $(LDLIBS) -o $@
