format: 1
name: extraction does not take a namesake from another manager
schema: {file: ../scenario-schemas/thing.yaml}
differs: The reference filters opt by the root's members, so A comes to own opt.note.
steps:
- manager: A
  apply: {note: mine, opt: {}}
- manager: B
  apply: {opt: {note: theirs}}
- manager: A
  extractApply: {}
  expect:
    object: {note: mine, opt: {note: theirs}}
    owners:
      A: [.note, .opt]
      B: [.opt.note]
---
format: 1
name: a value of the wrong kind is named in the error
schema: {file: ../scenario-schemas/thing.yaml}
differs: The reference prints its private struct.
steps:
- manager: A
  apply: {note: 5}
  expect:
    error: '.note: expected string, got number 5'
