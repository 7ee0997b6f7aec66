# Says whether a pull request has been reviewed. It runs as the base branch has it, so a pull
# request cannot edit it. The change's commits are fetched and never checked out: add no step
# that runs them.
name: Auwai
on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
  repository_dispatch: # from `auwai publish`
    types: [auwai]
permissions: {}
jobs:
  auwai:
    if: github.event_name == 'pull_request_target'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      AUWAI_SOURCE: SOURCE
      NUMBER: ${{ github.event.pull_request.number }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          fetch-depth: 0
      - run: pipx install "$AUWAI_SOURCE"
      - run: |
          git fetch origin "refs/pull/$NUMBER/head"
          auwai pull
          auwai check --format github

  # A review's own event would run the pull request's copy of this file.
  again:
    if: github.event_name == 'repository_dispatch'
    runs-on: ubuntu-latest
    permissions:
      actions: write
      checks: read
    concurrency: auwai-${{ github.event.client_payload.head }}
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
      COMMIT: ${{ github.event.client_payload.head }}
    steps:
      - run: |
          run=$(gh run list --workflow auwai.yml --event pull_request_target --commit "$COMMIT" \
            --limit 1 --json databaseId --jq '.[].databaseId')
          gh run watch "$run" > /dev/null
          gh run rerun "$run"
