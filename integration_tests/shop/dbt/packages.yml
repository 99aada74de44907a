packages:
  - local: ../../..
