# Copy this file to .github/workflows/performance.yml, and put your program in the step "Profile".
# The runner needs maqao and ovq. docs/ci.md explains each step.
name: performance

on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two jobs at once would each save a lake without the other's runs.
concurrency: performance

jobs:
  performance:
    runs-on: self-hosted
    env:
      BUILD: ${{ github.run_number }}
    steps:
      - uses: actions/checkout@v6

      - name: Fetch the lake of the last job
        uses: actions/cache/restore@v5
        with:
          path: ovq-lake
          key: ovq-lake-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ovq-lake-

      - name: Profile
        run: maqao oneview -R1 -xp=experiment -- ./my-program

      - name: Store the report
        run: ovq ingest experiment --tag "build=$BUILD" --compact

      - name: Keep the lake for the next job
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v5
        with:
          path: ovq-lake
          key: ovq-lake-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Write the report
        if: ${{ !cancelled() }}
        run: ovq report --along tag.build -o report.html

      - name: Publish the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: performance-report
          path: report.html

      - name: Fail if the code got over 5% slower
        if: ${{ !cancelled() }}
        run: >-
          ovq trend --along tag.build --since "$BUILD" --fail-slower 5
          --format markdown >> "$GITHUB_STEP_SUMMARY"
