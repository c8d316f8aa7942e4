# The organisation owns this file. It says who is who, and what each of the other files may hold.
version: 1
owner: "@example/security"
people: [dana, sam, "*@example.com"]
approvers: [dana, sam]
ignore: ["**/*.md"]

include:
  - {file: policy/organisation.yaml, may: [invariants, forbid, windows]}
  - {file: policy/operator.yaml, may: [permit]}
  - {file: policy/supplier.yaml, may: [forbid, windows]}   # the supplier can narrow the list, and never widen it
