# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts that build for a guest and boot it.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

# Fetch the kernel NAME, and set the variables that describe it.
# shellcheck disable=SC2034 # the callers use them
use_kernel() {
	KERNEL=$1
	KERNEL_DIR=$("$TOP/selftests/vm/fetch" "$KERNEL") || exit 1
	RELEASE=$(<"$KERNEL_DIR/release")
	MODULES=$TOP/build/$KERNEL
	if [[ $KERNEL == *-arm64 ]]; then
		GUEST_ARCH=arm64
		GUEST_ROOT=$KERNEL_DIR/root
		TOOLS=$TOP/build/arm64/tools
	else
		GUEST_ARCH=amd64
		GUEST_ROOT=
		TOOLS=$TOP/debugfs-tools
	fi
	KSELFTEST=$TOP/build/$GUEST_ARCH/kselftest
}

# Some nested machines have /dev/kvm, and hang a guest that uses it.
has_kvm() {
	[[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}
