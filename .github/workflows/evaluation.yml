name: Evaluation

on:
  schedule:
    - cron: "17 3 * * *"
  pull_request:
    types: [labeled, synchronize]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    if: github.event_name != 'pull_request' || contains(github.event.pull_request.labels.*.name, 'evaluate')
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: python -m pip install --constraint constraints.txt .
      - run: navigator eval run --gate --output-dir report
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: evaluation
          path: report
