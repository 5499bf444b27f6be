#!/usr/bin/env bash
# Install kube-apiserver, kube-controller-manager, kubectl, etcd and golangci-lint
# from conda-forge into .tools/, and print the folder that holds them:
#
#   export KUBEBUILDER_ASSETS=$(hack/install-tools.sh)
set -euo pipefail

packages=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 golangci-lint=2.12.2)
programs=(kube-apiserver kube-controller-manager kubectl etcd golangci-lint)

prefix=$(cd "$(dirname "$0")/.." && pwd)/.tools
stamp=$prefix/installed

is_installed() {
  [[ -f $stamp && $(<"$stamp") == "${packages[*]}" ]] || return 1
  for program in "${programs[@]}"; do
    [[ -x $prefix/bin/$program ]] || return 1
  done
}

if ! is_installed; then
  if ! command -v micromamba >/dev/null; then
    echo "$0: micromamba is not on PATH; install it, or set KUBEBUILDER_ASSETS to a folder with ${programs[*]:0:4}" >&2
    exit 1
  fi
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
  echo "${packages[*]}" >"$stamp"
fi
echo "$prefix/bin"
