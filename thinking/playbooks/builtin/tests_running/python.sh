# Runs a helper script on Python 3.11 or later, with XYGLUE's readers and without any project's
# packages. `python3` may be older, but the Python that XYGLUE is based on is always on the PATH.
IFS=:
for folder in $PATH; do
    if "$folder/python3" -ES -c 'import tomllib' 2>/dev/null; then
        exec "$folder/python3" -ESPBu "$XYGLUE_READER/../for_scripts.py" "$@"
    fi
done
echo "There is no python3 of version 3.11 or later on the PATH." >&2
exit 1
