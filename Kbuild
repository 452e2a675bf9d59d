# SPDX-License-Identifier: GPL-2.0

subdir-ccflags-y := -I$(src)/include -I$(src)/driver -I$(obj)/driver -DCONFIG_IOTALLY_MODULE

obj-m += iotally.o
iotally-y := $(addprefix driver/, \
	alias.o alloc.o baseline.o buckets.o control.o debugfs.o device.o main.o \
	pmu.o procfs.o reading.o register.o snapshot.o source.o storage.o total.o \
	block/account.o block/bio.o block/busy.o block/clock.o block/departure.o \
	block/discover.o \
	block/disk.o block/gauges.o block/irq.o block/keyset.o block/lookup.o \
	block/multipath.o block/partial.o block/probe.o block/request.o block/slots.o \
	block/task_pmu.o \
	compat/perf.o compat/rw_page.o)

# Neither is built by default, or ever installed.
obj-$(or $(IOTALLY_SAMPLE),$(IOTALLY_TESTS)) += iotally_vblk.o
iotally_vblk-y := driver/sample/vblk.o
obj-$(IOTALLY_TESTS) += selftests/modules/

quiet_cmd_features = PROBE   $@
      cmd_features = $(CONFIG_SHELL) $(src)/driver/compat/detect $(KERNELRELEASE) \
	$(objtree)/Module.symvers $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
	-include $(srctree)/include/linux/compiler_types.h \
	$(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) $(KBUILD_CFLAGS_MODULE) >$@

targets += driver/compat/features.h
$(obj)/driver/compat/features.h: $(src)/driver/compat/detect $(src)/driver/compat/probes.c FORCE
	$(call if_changed,features)

$(addprefix $(obj)/,$(iotally-y) $(iotally_vblk-y)): $(obj)/driver/compat/features.h
