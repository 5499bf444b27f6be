format: 1
name: Two managers want one field
schema: {deduced: true}
steps:
- manager: alice
  apply: {size: 1}
- manager: bob
  apply: {size: 2}
  expect:
    conflicts: {alice: [.size]}
- manager: bob
  forceApply: {size: 2}
  expect:
    object: {size: 2}
    owners: {bob: [.size]}
