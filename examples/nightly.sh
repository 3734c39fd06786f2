#!/usr/bin/env bash
# A nightly job: nightly.sh REPORTS BUILD_NUMBER
#
# It stores the new reports, writes report.html and junit.xml, and prints the verdict.
# It exits with 3 if the code got over 5% slower.
# It exits with 1 if no new report has arrived, or if a file was refused.
set -uo pipefail
reports=${1:?usage: nightly.sh REPORTS BUILD_NUMBER}
build=${2:?usage: nightly.sh REPORTS BUILD_NUMBER}

# Every step runs even if an earlier one has failed, and the last failure is the exit code.
status=0
ovq ingest "$reports" --tag "build=$build" --compact --quiet || status=$?
ovq report --along tag.build -o report.html || status=$?
# Only new runs get tonight's tag, so --since fails if there is none.
ovq trend --along tag.build --since "$build" --fail-slower 5 --junit junit.xml || status=$?
exit "$status"
