#!/usr/bin/env bash
# Writes the Python stubs into client/, or into the folder given.
# Stubs refuse a runtime older than their generator, so the pin is the floor in client/pyproject.toml.
# It is an old one, because trainers and sandboxes pin protobuf themselves.
set -euo pipefail
here=$(dirname "$0")
out=${1:-$here/../client}
uv run --quiet --isolated --no-project --python '>=3.11,<3.14' --with grpcio-tools==1.71.2 \
  python -m grpc_tools.protoc -I "$here" --python_out="$out" --pyi_out="$out" --grpc_python_out="$out" \
  "$here"/verification_oracle/v1/*.proto
