# shellcheck shell=bash disable=SC2154 # rig.sh sets the variables
# Runs a rig's daemons in namespaces of their own.

# Puts the rig in a child of this script's cgroup in each hierarchy, so that containers stay within its limits.
make_cgroups() {
	local controllers path group file
	[ ! -e /sys/fs/cgroup/cgroup.controllers ] || fail "this needs cgroup v1, and the machine has only v2."
	while IFS=: read -r _ controllers path; do
		group=${controllers#name=}
		group=/sys/fs/cgroup/${group:-unified}
		mountpoint -q "$group" || continue
		group=$group${path%/}/andon-rig-$$
		mkdir "$group"
		echo "$group"
		# On a busy machine, all of its daemons together would otherwise get the time of one process.
		if [ -e "$group/cpu.shares" ]; then echo 4096 >"$group/cpu.shares"; fi
		if [ "$controllers" = cpuset ]; then
			for file in cpuset.cpus cpuset.mems; do cat "$group/../$file" >"$group/$file"; done
		fi
	done </proc/self/cgroup
}

# Runs the rig's function inside under the init of new PID, mount, network, UTS and IPC namespaces, and sets pid.
launch() {
	local group parent
	make_cgroups >"$dir/cgroups"
	(
		while read -r group; do echo $BASHPID >"$group/cgroup.procs"; done <"$dir/cgroups"
		exec env -i PATH="$PATH" LD_LIBRARY_PATH="$libs" XTABLES_LIBDIR="$libs/xtables" HOME="$state" RIG_DIR="$dir" \
			setsid unshare --pid --fork --kill-child --mount-proc --net --uts --ipc --cgroup \
			tini-static -- bash "$self" _inside
	) </dev/null >"$dir/log/rig.log" 2>&1 &
	parent=$! pid=
	for _ in $(seq 600); do
		[ -d "/proc/$parent" ] || break
		pid=$(pgrep -P $parent -x tini-static) && break
		sleep 0.05
	done
	[ -n "$pid" ] || fail "could not make namespaces: $(cat "$dir/log/rig.log")"
	echo "$pid $(started "$pid")" >"$dir/pid"
}

# Gives the namespaces a private /run, /sys and view of the cgroups.
isolate() {
	local mounts point type options
	[ "$PPID" = 1 ] || fail "_inside is the rig's own."
	mounts=$(awk '$3 ~ /^cgroup2?$/ { print $2, $3, $4 }' /proc/mounts)
	umount -R /sys
	mount -t sysfs sysfs /sys
	mount -t tmpfs tmpfs /sys/fs/cgroup
	while read -r point type options; do
		mkdir -p "$point"
		mount -t "$type" -o "$options" "$type" "$point"
	done <<<"$mounts"
	mount -t tmpfs tmpfs /run
	mount --make-rshared /
	ip link set lo up
}

# Every daemon and container ends with the init of their PID namespace, and their mounts and devices go too.
down() {
	local group
	if alive; then
		kill -KILL "$pid"
		for _ in $(seq 600); do
			alive || break
			sleep 0.1
		done
		if alive; then fail "process $pid did not end."; fi
	fi
	if [ -f "$dir/cgroups" ]; then
		while read -r group; do
			for _ in $(seq 100); do
				[ -d "$group" ] || break
				find "$group" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.1
			done
			[ ! -d "$group" ] || fail "could not remove $group."
		done <"$dir/cgroups"
	fi
	rm -rf "$state" "$dir/pid" "$dir/cgroups"
}
