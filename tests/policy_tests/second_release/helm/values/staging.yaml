image:
  tag: 3.2.0
