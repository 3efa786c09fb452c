# This workflow has not been run: pkb-sync is developed and tested on Linux, by .ci/run.
# The suite's own helpers assume POSIX paths, so on Windows the step "Tick a task" tells more than the tests do.
name: other systems
on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      # Fixtures are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: npm ci
      - name: Tick a task, with the tarball, under a folder with a decomposed name
        run: |
          app="$RUNNER_TEMP/$(printf 'Cafe\314\201') app"
          mkdir -p "$app/repo" "$app/pkb/tasks"
          npm pack --ignore-scripts --pack-destination "$app"
          cd "$app/repo"
          git init -q
          git config user.name Test
          git config user.email test@example.com
          echo '{"name":"app"}' >package.json
          echo node_modules >.gitignore
          npm install --save-dev ../pkb-sync-*.tgz
          npx --no pkb-sync init --pkb ../pkb
          npx --no pkb-sync add 'First task'
          git add -A
          git commit -qm start
          npx --no pkb-sync doctor
          todo=$(cat todo.md)
          printf '%s\n' "${todo/- \[ \]/- [x]}" >todo.md
          git commit -qam work
          grep -q 'First task' devlog.md
          grep -q '^status: done' ../pkb/tasks/*.md
      - run: npm test
      - run: npm run test:slow
        if: ${{ !cancelled() }}
