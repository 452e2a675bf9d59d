#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The full screen of top, driven in tmux.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=debugfs-tools/tests/cgroup_snapshots.sh
. "$TESTS/cgroup_snapshots.sh"

tmux() {
	command tmux -u -f /dev/null -S socket "$@"
}

# start COLUMNS LINES ARGUMENT...: run top in a terminal of that size, which outlives it.
start() {
	cat >session <<-EOF
	stty -g >before
	trap : INT
	sh -c 'echo \$\$ >pid; ulimit -c 0; exec "\$@"' - iotally top $(printf '%q ' "${@:3}")
	status=\$?
	stty -g >after
	echo "ended with \$status"
	exec cat
	EOF
	[[ ! -S socket ]] || tmux kill-session
	rm -f socket
	trap 'tmux kill-server' EXIT
	tmux new-session -d -x "$1" -y "$2" bash session \; set status off \; resize-window -x "$1" -y "$2"
}

screen() {
	tmux capture-pane -p
}

# The screen's lines are joined by "|".
screen_matches() {
	screen | tr '\n' '|' | grep -qE -- "$1"
}

shows() {
	await screen_matches "$1" || { echo "the screen does not match '$1':"; screen; return 1; }
}

# press KEY REGEX
press() {
	tmux send-keys "$1"
	shows "$2"
}

assert_restored() {
	shows "ended with $1"
	same "$(<after)" "$(<before)"
	same "$(tmux display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" "0 1 0"
}

FIRST_ROW='\|Cgroup [^|]*\|'

test_keys_sort_fold_and_choose_a_disk() {
	busy_host | cgroup_recording >rec
	start 100 24 -f rec
	shows "4 cgroups on all disks, by %svc${FIRST_ROW}docker:4f797c539e6c "
	press i "by tps${FIRST_ROW}db.service "
	press t "by throttled${FIRST_ROW}session-3.scope [^|]* 391ms "
	press b "by MB/s${FIRST_ROW}docker:"
	press n "by name${FIRST_ROW}db.service "
	press l "by lat99${FIRST_ROW}docker:"
	press - 'to depth 2.*\|user-1000.slice/\* '
	press - "2 cgroups.*to depth 1${FIRST_ROW}system.slice/\* +200.0 150.0 "
	press + 'to depth 2'
	press + '4 cgroups on all disks, by lat99\|.*session-3.scope'
	press d '\|> sda .*4 cgroups on sda.*session-3.scope [^|]* 0 +1.00 '
	press d '\|> dm-0 .*3 cgroups on dm-0'
	press d 'on all disks'
	press D 'on dm-0'
	press Escape 'on all disks'
	press c '\|/system.slice/db.service '
	press '?' 'Fold cgroups into their parents'
	press q 'on all disks'
	tmux send-keys q
	assert_restored 0
}

test_every_width_keeps_the_figures_that_matter() {
	local width

	busy_host | cgroup_recording >rec
	start 200 24 -f rec
	for width in 200 60 61 70 79 80 99 100 120 132 200; do
		tmux resize-window -x $width -y $((16 + width % 7))
		press '?' 'Any key goes back'
		press x 'q quit\|$'
		shows '\|dm-0 \(vg-data\) [^|]* 71.2ms +71.2ms [^|]*\|'
		shows '\|docker:4f797c539e6c [^|]* 71.2ms [^|]* 70.00 +-[^|]*\|db.service '
		shows '\|session-3.scope [^|]* 391ms +1.00 '
		lacks "$(screen)" '…'
	done
	shows 'r_lat99.*errs Device'
}

test_a_resize_redraws_by_itself() {
	busy_host | cgroup_recording >rec
	start 200 24 -f rec
	shows latmax
	tmux resize-window -x 60 -y 20
	shows 'Cgroup +tps +MB/s +lat99 throttled +%svc +%psi\|.*q quit\|$'
	tmux resize-window -x 3 -y 2
	tmux send-keys End Down d '?' x Escape
	tmux resize-window -x 200 -y 50
	shows 'latmax.*session-3.scope.*q quit\|$'
}

test_many_disks_and_cgroups_scroll() {
	local n

	for n in {1..40}; do
		printf '%s\n' "disk sd$n" "/job$n reads=$((1000 - n)) errors=$((n > 30))"
	done | cgroup_recording >rec
	start 80 24 -f rec
	shows "\|sd31 .*and 35 more disks\|sd31 failed 10 I/Os.*and 7 more.*1-8 of 40 cgroups.*$FIRST_ROW/job1 "
	press Down "2-9 of 40.*$FIRST_ROW/job2 "
	press NPage "10-17 of 40"
	press End '33-40 of 40.* errs\|.*/job40 [^|]* 10\|'
	press Down '33-40 of 40'
	press Home '1-8 of 40'
	press d '\|> sd1 .*1 cgroup on sd1'
}

# A name that moved the cursor, or whose width was misjudged, would shift its figures.
test_names_stay_in_their_column() {
	local locale

	cgroup_recording >rec <<-EOF
	disk sda
	/%1B]2;owned%07%1B[2J%0A%09%25n reads=7
	/$(printf '%%E6%%97%%A5%.0s' {1..40})end reads=7
	/e$(printf '%%CC%%81%.0s' {1..3})%E2%80%AE%C2%9B%F4%8F%BF%BD%FF reads=7
	/start$(printf 'x%.0s' {1..2000})finish reads=7
	EOF
	for locale in C.UTF-8 C; do
		LC_ALL=$locale start 80 24 -f rec
		shows '4 cgroups.*/startx*(…|~)x*finish .*q quit'
		same "$(screen | grep -c ' 7.00 .* 25.00 .*-$')" 4
		same "$(screen | grep ' 25.00 ' | while read -r line; do wc -L <<<"$line"; done | uniq | wc -l)" 1
		lacks "$(tmux display -p '#{pane_title}')" owned
	done
}

test_a_short_column_keeps_the_start_of_ids() {
	printf '%s\n' "disk sda" "/kubepods/pod74c13223-1111-2222-3333-444455556666/$CONTAINER_ID reads=1" |
		cgroup_recording >rec
	start 60 24 -f rec
	shows '\|pod:74c13223/4f797… '
}

test_stepping_through_a_recording() {
	{
		printf '%s\n' "disk sda" "/a reads=1" | cgroup_snapshot 1
		printf '%s\n' "disk sda" "/a reads=2" | cgroup_snapshot 2
		printf '%s\n' "disk sda pending=1 oldest=5" "/a reads=3" | cgroup_snapshot 3
		printf '%s\n' "disk sda" "/a reads=4" | cgroup_snapshot 4
	} >rec
	start 80 24 -f rec
	shows 'over 3.00s.*/a +5.00 .*Whole span'
	press Right '22:00:02.*/a +3.00 .*1 of 3'
	press w 'sda is slow to answer.*/a +5.00 .*2 of 3'
	press Right '/a +7.00 .*3 of 3'
	press Left '2 of 3'
	press a 'Whole span'

	mkfifo pipe
	cat rec >pipe &
	start 80 24 -f pipe
	shows 'Whole span'
	press Right 'A pipe can be read only once'
}

test_it_follows_the_kernel() {
	busy_host | cgroup_snapshot 10 | kernel_has_cgroups
	start 80 24 20ms
	shows '22:00:10.*All disks are idle'
	press Space PAUSED
	busy_host | cgroup_snapshot 20 | kernel_has_cgroups
	press n '22:00:10.*by name'
	press Space '22:00:20'
	rm root/proc/iotally/{cgroups,snapshot}
	shows 'The module is not loaded'
	busy_host | cgroup_snapshot 30 | kernel_has_cgroups
	shows '22:00:30.*the module is loaded again'

	# A fatal error must be readable afterwards.
	echo nonsense | kernel_has_cgroups
	assert_restored 1
	shows 'iotally: [^|]*snapshot'
}

test_signals_and_a_count_give_the_terminal_back() {
	local signal

	busy_host | cgroup_snapshot 10 | kernel_has_cgroups
	for signal in HUP INT QUIT TERM; do
		start 80 24 1h
		shows 'Measuring.*q quit'
		kill -$signal "$(<pid)"
		assert_restored $((128 + $(kill -l $signal)))
	done
	start 80 24 1h
	shows 'q quit'
	tmux send-keys C-c
	assert_restored 130
	start 80 24 10ms 2
	assert_restored 0
}

test_it_can_be_suspended() {
	busy_host | cgroup_recording >rec
	trap 'tmux kill-server' EXIT
	tmux new-session -d -x 80 -y 24 env PS1='ready ' bash --norc
	tmux send-keys 'iotally top -f rec' Enter
	shows 'q quit'
	press C-z 'Stopped.*ready'
	same "$(tmux display -p '#{alternate_on} #{cursor_flag}')" "0 1"
	tmux send-keys fg Enter
	shows 'db.service.*q quit'
	press t 'by throttled'
}

is_gone() {
	[[ ! -e /proc/$1/fd/0 ]]
}

test_it_ends_with_its_terminal() {
	busy_host | cgroup_snapshot 10 | kernel_has_cgroups
	start 80 24 1h
	shows 'q quit'
	tmux kill-server
	trap - EXIT
	await is_gone "$(<pid)"
}

test_a_terminal_that_cannot_draw_is_refused() {
	local type

	busy_host | cgroup_recording >rec
	for type in dumb no-such-type; do
		same "$(TERM=$type script -qec 'iotally top -f rec' /dev/null >said || echo $?)" 1
		has "$(<said)" "type '$type': .*use -b"
	done
	has "$(script -qec 'iotally top -b -f rec' /dev/null)" '^db.service '
}

run_tests
