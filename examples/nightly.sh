#!/usr/bin/env bash
# A nightly job: nightly.sh REPORTS BUILD_NUMBER. Exits with 3 if a series has got over 5% slower.
set -euo pipefail

ovq ingest "$1" --tag "build=$2" --compact --quiet
ovq report -o report.html
ovq trend --along tag.build --fail-slower 5
