# Stands in for the project's git filters, whose programs and keys stay outside the working copy.
# Arguments: clean or smudge, then the file's path. Beside this script:
#   ids/ID           the content of the stored form with that id
#   paths/PATH/N-ID  the same, for each known version of a path
#   paths/PATH/now   the file as it was captured
set -eu
# The project's own programs come first on the PATH, and must not run just because git does.
PATH=${GIT_EXEC_PATH:-/usr/bin}:/usr/bin:/bin:$PATH
table=${0%/*} path=$2
input=$(mktemp)
trap 'rm -f "$input"' EXIT
cat >"$input"

if [ "$1" = clean ]; then
  for version in "$table/paths/$path"/*-*; do
    if [ -f "$version" ] && cmp -s "$version" "$input"; then
      git cat-file blob "${version##*-}"
      exit
    fi
  done
fi

# git may convert line ends between this filter and its store.
ids="$(git hash-object --no-filters "$input")
$(git -c filter.xyglue.clean=cat hash-object --path="$path" "$input")"
own=$(git rev-parse --git-dir)/unfiltered

if [ "$1" = clean ]; then
  # What was written in the copy is stored as it is.
  mkdir -p "$own"
  for id in $ids; do : >"$own/$id"; done
  cat "$input"
  exit
fi

for id in $ids; do
  if [ -f "$table/ids/$id" ]; then cat "$table/ids/$id"; exit; fi
  if [ -f "$own/$id" ]; then cat "$input"; exit; fi
done
for version in "$table/paths/$path/now" "$table/paths/$path"/*-*; do
  if [ -f "$version" ]; then
    printf '%s\n' "warning: $path is left as it was: its filter does not run in a working copy" >&2
    cat "$version"
    exit
  fi
done
cat "$input"
