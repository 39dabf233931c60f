#!/usr/bin/env bash
# Parallel workers must collect the same tests, so no test's id or place may depend on the clock or on hash order.
set -euo pipefail
cd "$(dirname "$0")/.."

collect() { PYTHONHASHSEED=$1 pytest --collect-only --quiet | grep ::; }
first=$(collect 1)
sleep 2 # A zip file's clock ticks every two seconds.
second=$(collect 2)
diff <(echo "$first") <(echo "$second")
echo "Both collections have the same $(wc -l <<< "$first") tests."
