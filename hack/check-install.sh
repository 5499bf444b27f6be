#!/usr/bin/env bash
# Do what a newcomer does, outside the checkout: "go install" the last commit
# through git, unpack a release archive, and run the main job with each.
set -euo pipefail

module=github.com/fieldmerge/fieldmerge
root=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

main_job() {
  "$1" version
  "$1" apply -f examples/web.yaml --live examples/web-live.yaml --field-manager gitops | grep -F nginx:1.28
}

platform=$(go env GOOS)/$(go env GOARCH)
archive=$(cd "$root" && go run ./hack/release -version v0.0.0-check -platforms "$platform" -out "$work/dist")
cd "$work"
tar -xzf "$archive"
main_job ./fieldmerge
main_job ./kubectl-fieldmerge
./kubectl-fieldmerge version | grep -F v0.0.0-check
grep -F "$(cut -d' ' -f1 dist/checksums.txt)" dist/fieldmerge.yaml

# A repository of its own has a branch and the whole history even where the
# checkout is detached or shallow.
git init -q -b main repository
git -C "$root" archive HEAD | tar -xf - -C repository
git -C repository add -A
git -C repository -c user.name=check -c user.email=check@example.invalid commit -q -m check

# The fresh module cache is filled from the usual one, where that has the modules.
GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)" \
  GOMODCACHE=$work/modules GOBIN=$work/bin GOPRIVATE=$module GONOSUMDB='*' \
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/repository.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
  CGO_ENABLED=0 go install -trimpath "$module/cmd/fieldmerge@latest"
main_job bin/fieldmerge
