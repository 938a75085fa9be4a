post-checkout:
  commands:
    wt-env:
      run: "@WT_ENV@ hook run git {1} {2} {3} || true"
