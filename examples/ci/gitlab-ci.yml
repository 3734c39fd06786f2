# Copy this job into .gitlab-ci.yml, and put your program in the first line of its script.
# The runner needs maqao and ovq. docs/ci.md explains each step.
performance:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  # Two jobs at once would each save a lake without the other's runs.
  resource_group: performance
  cache:
    key: ovq-lake
    paths: [ovq-lake]
    when: always
  script:
    - maqao oneview -R1 -xp=experiment -- ./my-program
    # A refused file fails the job, but only after the report and the verdict are written.
    - ovq ingest experiment --tag "build=$CI_PIPELINE_IID" --compact || ingest_status=$?
    - ovq report --along tag.build -o report.html
    - ovq trend --along tag.build --since "$CI_PIPELINE_IID" --fail-slower 5 --junit junit.xml
    - exit "${ingest_status:-0}"
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: junit.xml
