#!/bin/sh
# Writes a viewer's token for Prometheus to the file given, unless that holds one which the service accepts.
set -eu
if [ -s "$1" ] && ORACLE_TOKEN=$(cat "$1") oracle task list >/dev/null; then
    exit 0
fi
token=$(oracle token create viewer --name prometheus)
echo "$token" > "$1"
