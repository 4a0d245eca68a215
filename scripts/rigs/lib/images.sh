# shellcheck shell=bash disable=SC2154 # rig.sh sets the variables
# Makes the test images from local files, so that no registry is needed.
#
#   rig.invalid/busybox:test    a shell, as root
#   rig.invalid/git:test        also git, bash, and the libraries that Node.js needs
#   rig.invalid/nonroot:test    the same, as user 1000

# load_images COMMAND... gives each image to the command, as `docker save` would write it.
load_images() {
	local root=$state/root
	add_busybox "$root"
	archive busybox "$root" 0 '["/bin/sh"]' | "$@" >/dev/null
	add_git "$root"
	archive git "$root" 0 '["/bin/sh"]' | "$@" >/dev/null
	archive nonroot "$root" 1000 '["/bin/sh"]' | "$@" >/dev/null
	rm -rf "$root" "$state/image"
}

add_busybox() (
	umask 022
	mkdir -p "$1"/{bin,usr/bin,etc,root,home/agent}
	mkdir -m 1777 "$1/tmp"
	chown 1000:1000 "$1/home/agent"
	cp "$(find "$dir/pkg" -type f -path '*/bin/busybox')" "$1/bin/busybox"
	"$1/bin/busybox" --list | grep -vx busybox | xargs -I NAME ln -s busybox "$1/bin/NAME"
	ln -s /bin/busybox "$1/usr/bin/env"
	printf '%s\n' root:x:0:0::/root:/bin/sh agent:x:1000:1000::/home/agent:/bin/sh >"$1/etc/passwd"
	printf '%s\n' root:x:0: agent:x:1000: >"$1/etc/group"
)

add_git() (
	umask 022
	system=/lib/$(uname -m)-linux-gnu
	{
		ldd /usr/bin/git /usr/bin/bash | grep -o '/[^ ]*\.so[^ ]*'
		printf '%s\n' /usr/bin/{git,bash} "$system"/lib{m.so.6,dl.so.2,pthread.so.0,rt.so.1,stdc++.so.6,gcc_s.so.1}
	} | sort -u | xargs cp --parents --dereference -t "$1"
	ln -s /usr/bin/bash "$1/bin/bash"
	# The links to git, and its shell scripts. The rest is for networks and mail.
	mkdir -p "$1/usr/lib/git-core"
	find /usr/lib/git-core -maxdepth 1 ! -type d -size -200k -exec cp -a -t "$1/usr/lib/git-core" {} +
	cp -a /usr/bin/git-{receive,upload}-pack "$1/usr/bin"
	ln -s /usr/bin/git "$1/usr/lib/git-core/git"
	mkdir -p "$1/usr/share/git-core"
	cp -a /usr/share/git-core/templates "$1/usr/share/git-core"
)

# archive NAME ROOT USER COMMAND
archive() {
	local work=$state/image
	mkdir -p "$work"
	tar -C "$2" -cf "$work/layer.tar" .
	cat >"$work/config.json" <<-END
		{"architecture": "$(dpkg --print-architecture)", "os": "linux",
		"config": {"Env": ["PATH=/usr/local/bin:/usr/bin:/bin"], "User": "$3", "Cmd": $4},
		"rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$work/layer.tar" | cut -d ' ' -f 1)"]}}
	END
	echo '[{"Config": "config.json", "RepoTags": ["rig.invalid/'"$1"':test"], "Layers": ["layer.tar"]}]' >"$work/manifest.json"
	tar -C "$work" -c manifest.json config.json layer.tar
}
