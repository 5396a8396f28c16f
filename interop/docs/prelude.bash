# shellcheck shell=bash
# Precedes a page's examples. They have a network and processes of their own, so they run as printed, on the default ports.
set -euo pipefail
ip link set lo up

# A reader leaves `jetbus serve` running in another terminal, and stops it before the next one.
jetbus() {
	if [[ $1 != serve ]]; then
		command jetbus "$@"
	elif ((BASH_SUBSHELL)); then # the page itself has put it in the background
		exec jetbus "$@"
	else
		stop_broker
		coproc BROKER { exec jetbus "$@"; }
		broker=$BROKER_PID
		read -r <&"${BROKER[0]}" # the banner
	fi
}

stop_broker() {
	if [[ ${broker-} ]]; then
		kill "$broker"
		wait "$broker"
		broker=
	fi
}

# The targets have tests of their own, and here need only exist.
make() { command make --dry-run --directory "$REPOSITORY" "$@" >/dev/null; }

set -x
