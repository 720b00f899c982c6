set -e
tr -d '\r' < "$1" > given.txt
sort -n -o given.txt given.txt
if cmp -s given.txt primes.txt; then echo true; else echo false; fi > "$2"
