name: Prepare
description: Python, and the models from the last run.
inputs:
  python:
    description: The version of Python.
    default: "3.11"
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python }}
        cache: pip
        cache-dependency-path: constraints.txt
    - uses: actions/cache@v4
      with:
        path: ~/.cache/huggingface
        key: models-${{ runner.os }}-${{ hashFiles('src/knowledge_navigator/models/encoders/hub.py') }}
