# Says whether a merge request has been reviewed. A merge request runs its own CI configuration,
# and could take this job out: keep that in a project which its authors cannot edit.
auwai:
  image: python:3.12
  inherit:
    default: false
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    AUWAI_SOURCE: SOURCE
    GIT_DEPTH: "0"
  before_script:
    - pip install "$AUWAI_SOURCE"
  script:
    - git fetch origin "+refs/heads/*:refs/remotes/origin/*"
    - auwai pull
    - auwai check --head "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}" --format gitlab > quality.json
  artifacts:
    when: always
    reports:
      codequality: quality.json
