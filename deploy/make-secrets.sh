#!/bin/sh
# Writes random secrets for docker-compose.yml to .env beside it, or to the file given. Only you can read it.
set -eu
file=${1:-$(dirname "$0")/../.env}
if [ -e "$file" ]; then
    echo "$file exists, and is left as it is: the database knows only the password in it." >&2
    exit 1
fi
random() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }
umask 077
cat > "$file" <<END
POSTGRES_PASSWORD=$(random)
GRAFANA_PASSWORD=$(random)
ORACLE_OPERATOR_TOKEN=operator_$(random)
END
echo "Wrote $file. Next: docker compose up --build --detach"
