# Shared by the scripts in this folder, which source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Tools are kept outside the checkout, so that one install serves every clone.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/unabridged

have() { command -v "$1" >/dev/null; }

die() {
	printf '%s: %s\n' "$0" "$*" >&2
	exit 1
}

# conda_tool PROGRAM FOLDER SPEC prints the path of PROGRAM, from the conda-forge package SPEC.
conda_tool() {
	local prefix=$tools/$2
	# The mark is written last, so an install that was interrupted is done again.
	if [[ ! -e $prefix/.installed ]]; then
		have micromamba || die "$1 is missing: put it on PATH, or install micromamba to have $3 fetched from conda-forge"
		echo "installing $3 in $prefix" >&2
		rm -rf "$prefix"
		micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$3" >&2 ||
			die "could not install $3"
		touch "$prefix/.installed"
	fi
	echo "$prefix/bin/$1"
}
