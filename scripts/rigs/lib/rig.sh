# shellcheck shell=bash
# Shared code for the rigs of container engines. Each rig defines the functions fetch, up and inside, and ends with main "$@".

self=$(realpath "$0")
rig=${self##*/}
# Set already inside the namespaces, which have a home of their own.
dir=${RIG_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/andon/rigs/$rig}
state=$dir/state
libs=$dir/pkg/usr/lib/$(uname -m)-linux-gnu

fail() {
	echo "scripts/rigs/$rig: $*" >&2
	exit 1
}

main() {
	case ${1:-} in
	fetch) download ;;
	up) bring_up ;;
	down) down ;;
	status) alive && [ -e "$state/env" ] ;;
	_inside) inside ;;
	*) fail "say fetch, up, down or status." ;;
	esac
}

# Downloads the rig's programs. After that, the rig can start without a network.
download() {
	[ "$(uname -s)" = Linux ] && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || fail "this needs root on Debian."
	mkdir -p "$dir/log"
	fetch
}

# Prints the variables that point a client at the rig. The file that holds them also marks the rig as ready.
bring_up() {
	[ ${#dir} -le 60 ] || fail "$dir is too long for the paths of sockets. Set XDG_CACHE_HOME to a shorter one."
	if ! (main status); then
		down
		download
		mkdir -m 700 "$state"
		trap '[ $? = 0 ] || down' EXIT
		up >"$state/env.partial"
		mv "$state/env.partial" "$state/env"
	fi
	cat "$state/env"
}

# unpack PACKAGE... extracts Debian packages, with what they need and the system lacks, under pkg.
# Nothing is installed, and no package's script runs.
unpack() {
	[ "$(cat "$dir/pkg/.done" 2>/dev/null)" = "$*" ] && return
	apt-get install -s "$@" >/dev/null 2>&1 || apt-get update -qq >&2
	rm -rf "$dir/pkg" "$dir/debs"
	mkdir -p "$dir/pkg" "$dir/debs"
	local deb
	{
		printf '%s\n' "$@"
		apt-get install -s --no-install-recommends "$@" | awk '/^Inst/ { print $2 }'
	} | sort -u | (cd "$dir/debs" && xargs apt-get download -qq) >"$dir/log/apt.log" 2>&1 ||
		fail "could not download $*: $(tail -3 "$dir/log/apt.log")"
	for deb in "$dir"/debs/*.deb; do dpkg -x "$deb" "$dir/pkg"; done
	rm -rf "$dir/debs"
	echo "$*" >"$dir/pkg/.done"
}

# The file pid also has the process's start time, so that a reused process id is never signalled.
started() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }'; }

# Also sets pid.
alive() {
	local since
	[ -s "$dir/pid" ] && read -r pid since <"$dir/pid" && [ -n "$since" ] && [ "$(started "$pid")" = "$since" ]
}

# await WHAT COMMAND... runs the command until it succeeds.
await() {
	local end=$((SECONDS + 300)) what=$1
	shift
	until "$@" >/dev/null 2>&1; do
		alive || fail "the rig ended before $what was ready. See $dir/log."
		[ $SECONDS -lt $end ] || fail "$what never became ready. See $dir/log."
		sleep 0.3
	done
}
