name: A wrong answer or a needless refusal
description: The documents say one thing, and the answer another.
labels: [answers]
body:
  - type: textarea
    attributes:
      label: The question, and the output of `navigator ask --explain`
      description: It quotes your documents, so remove what is private.
      render: text
    validations:
      required: true
  - type: textarea
    attributes:
      label: What should it have said?
      description: Paste the passage that answers, as `navigator show` prints it, or say that none does.
    validations:
      required: true
  - type: input
    attributes:
      label: The output of `navigator --version`
