#!/usr/bin/env bash
# Usage: dist.sh FOLDER VERSION OS-ARCH...
# Writes an archive for each platform, and SHA256SUMS. `make dist` calls it, from the repository's root.
set -euo pipefail

mkdir -p "$1"
folder=$(cd "$1" && pwd) version=$2
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

archives=()
for platform in "${@:3}"; do
	name=jetbus-$version-$platform
	mkdir "$stage/$name"
	GOOS=${platform%-*} GOARCH=${platform#*-} go build -ldflags='-s -w' -o "$stage/$name/" ./cmd/jetbus
	cp -R README.md docs "$stage/$name"
	if [[ $platform == linux-* ]]; then
		cp cmd/jetbus/jetbus.service "$stage/$name"
	fi
	if [[ $platform == windows-* ]]; then
		archives+=("$name.zip")
		(cd "$stage" && zip -qr "$name.zip" "$name" && mv "$name.zip" "$folder")
	else
		archives+=("$name.tar.gz")
		tar -czf "$folder/$name.tar.gz" -C "$stage" "$name"
	fi
done

cd "$folder"
shasum -a 256 "${archives[@]}" | tee SHA256SUMS
