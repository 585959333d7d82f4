name: A fault
description: An error, a misread file, or anything else that does not work as the manual says.
labels: [bug]
body:
  - type: textarea
    attributes:
      label: What did you do, what happened, and what did you expect?
      description: For a misread file, attach a small one that you may share.
    validations:
      required: true
  - type: textarea
    attributes:
      label: The output of `navigator --version` and `navigator doctor`, and your operating system
      render: text
    validations:
      required: true
