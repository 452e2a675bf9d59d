# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for iotally. Commands, options and columns come from --help.

_iotally_words() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# The same for the last word of a list with commas.
_iotally_list() {
	_iotally_words "$1" "${2##*,}"
	[[ $2 != *,* ]] || COMPREPLY=("${COMPREPLY[@]/#/${2%,*},}")
}

_iotally_files() {
	compopt -o filenames 2>/dev/null
	mapfile -t COMPREPLY < <(compgen -f -- "$1")
}

# The first words of the section TITLE of a help text.
_iotally_section() {
	sed -n "/^$1:/,/^\$/s/^  \([^ ]*\).*/\1/p"
}

# Names come from devices, so they are compared and quoted but never expanded.
_iotally_devices() {
	local root=${IOTALLY_SYSROOT-} name

	while read -r name; do
		[[ $name != "$1"* ]] || COMPREPLY+=("$(printf %q "$name")")
	done < <({
		sed -n 's/^device .* name=\([^ ]*\).*/\1/p' "$root/proc/iotally/snapshot" ||
			command ls "$root/sys/block"
		cat "$root"/sys/block/dm-*/dm/name
	} 2>/dev/null)
}

_iotally_cgroups() {
	local root=${IOTALLY_SYSROOT-}/sys/fs/cgroup path

	while read -r path; do
		COMPREPLY+=("$(printf %q "${path#"$root"}")")
	done < <(compgen -d -- "$root${1:-/}")
}

_iotally() {
	local program=$1 word=$2 previous=$3 help argument i

	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $previous == help ]]; then
		_iotally_words "$("$program" --help | _iotally_section Commands) --help --version" "$word"
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		if declare -F _command_offset >/dev/null; then
			_command_offset $((i + 1))
		elif ((i + 1 == COMP_CWORD)); then
			mapfile -t COMPREPLY < <(compgen -c -- "$word")
		else
			_iotally_files "$word"
		fi
		return
	done

	help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0
	if [[ $previous =~ ^--?[[:alpha:]-]+$ ]]; then
		argument=$(sed -En "/^  (-., |    )--/{/ ${previous}[, ]/s/^[^-]*(-., )?--[a-z-]+ ([A-Z]+).*/\2/p}" \
			<<<"$help")
	fi
	if [[ ${argument-} == COLUMNS ]]; then
		_iotally_list "$(_iotally_section Columns <<<"$help")" "$word"
	elif [[ ${argument-} == COLUMN ]]; then
		_iotally_words "$(_iotally_section Columns <<<"$help")" "$word"
	elif [[ ${argument-} == OPS ]]; then
		_iotally_list "read write discard flush" "$word"
	elif [[ ${argument-} == PID ]]; then
		_iotally_words "$(cd /proc && echo [0-9]*)" "$word"
	elif [[ $previous == --cgroup ]]; then
		_iotally_cgroups "$word"
	elif [[ ${argument-} == WEIGHT ]]; then
		_iotally_words "bytes count" "$word"
	elif [[ ${argument-} == DEVICE && $word == */* ]]; then
		_iotally_files "$word"
	elif [[ ${argument-} == DEVICE ]]; then
		_iotally_devices "$word"
	elif [[ ${argument-} && $argument != FILE ]]; then
		return
	elif [[ ! ${argument-} && $word == -* ]]; then
		_iotally_words "$(sed -En 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$help")" "$word"
	elif [[ ${argument-} || $word == */* || ${COMP_WORDS[1]} == report ]]; then
		_iotally_files "$word"
	elif [[ ${help%%$'\n'*} == *DEVICE* ]]; then
		_iotally_devices "$word"
	fi
}

complete -F _iotally iotally
