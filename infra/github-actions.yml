# Gates each pull request. Make the job `gate` a required check: it always reports, because paths are filtered inside it.
# Variables: GATEWRIGHT_PACKAGE (what pip installs), and for Azure AZURE_CLIENT_ID, AZURE_TENANT_ID and
# FOUNDRY_PROJECT_ENDPOINT. Secret: GATEWRIGHT_REDACTION_KEY.
name: gatewright

on: pull_request

permissions:
  contents: read
  id-token: write
  pull-requests: write

concurrency:
  group: gatewright-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      BASE: origin/${{ github.base_ref }}
      IGNORED: ^(docs/|README\.md$|LICENSE) # A change to any other path is gated.
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Look for a change that matters
        id: paths
        run: |
          changed=$(git diff --name-only --no-renames "$BASE...HEAD")
          if grep -qvE "$IGNORED" <<< "$changed"; then echo "gate=true" >> "$GITHUB_OUTPUT"; fi

      - if: steps.paths.outputs.gate
        uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - if: steps.paths.outputs.gate
        name: Install Gatewright
        run: pip install "${PACKAGE:?Set the variable GATEWRIGHT_PACKAGE}"
        env:
          PACKAGE: ${{ vars.GATEWRIGHT_PACKAGE }}

      - if: steps.paths.outputs.gate && vars.AZURE_CLIENT_ID
        uses: azure/login@v2
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          allow-no-subscriptions: true

      - if: steps.paths.outputs.gate
        name: Gate
        run: gatewright gate --against "$BASE" --out gatewright-out --html gatewright-out/report.html
        env:
          GATEWRIGHT_REDACTION_KEY: ${{ secrets.GATEWRIGHT_REDACTION_KEY }}
          FOUNDRY_PROJECT_ENDPOINT: ${{ vars.FOUNDRY_PROJECT_ENDPOINT }}

      - if: ${{ !cancelled() && hashFiles('gatewright-out/decision.json') }}
        name: Keep the record, its report and its JUnit file
        uses: actions/upload-artifact@v4
        with:
          name: gatewright-decision
          path: gatewright-out

      - if: ${{ !cancelled() && hashFiles('gatewright-out/summary.md') }}
        name: Write the job summary
        run: cat gatewright-out/summary.md >> "$GITHUB_STEP_SUMMARY"

      - if: ${{ !cancelled() && hashFiles('gatewright-out/summary.md') && !github.event.pull_request.head.repo.fork }}
        name: Update the one comment
        run: |
          mark='<!-- gatewright -->'
          { echo "$mark"; cat gatewright-out/summary.md; } > comment.md
          mine=".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$mark\"))) | .id"
          id=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --jq "$mine" | sed -n 1p)
          if [ -n "$id" ]; then
            gh api --method PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$id" --field body=@comment.md
          else
            gh api "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --field body=@comment.md
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
