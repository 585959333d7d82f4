name: An idea
description: Something that you need and cannot do today.
labels: [enhancement]
body:
  - type: textarea
    attributes:
      label: What are you trying to get done, and how do you manage now?
    validations:
      required: true
