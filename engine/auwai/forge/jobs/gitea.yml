# Says whether a pull request has been reviewed. It runs as the base branch has it, so a pull
# request cannot edit it. The change's commits are fetched and never checked out: add no step
# that runs them.
name: Auwai
on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
jobs:
  auwai:
    runs-on: ubuntu-latest
    env:
      AUWAI_SOURCE: SOURCE
      NUMBER: ${{ github.event.pull_request.number }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          fetch-depth: 0
      - run: pipx install "$AUWAI_SOURCE"
      - env:
          API: ${{ github.server_url }}/api/v1/repos/${{ github.repository }}
          TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          git fetch origin "refs/pull/$NUMBER/head"
          auwai pull
          verdict=$(auwai check --format markdown) && exit 0
          python3 -I -c 'import json, sys; print(json.dumps({"body": sys.stdin.read()}))' <<< "$verdict" |
            curl -fsS -o /dev/null -H "Authorization: token $TOKEN" -H "Content-Type: application/json" \
              -d @- "$API/issues/$NUMBER/comments"
          exit 1
