- id: hfpatch-check
  name: hfpatch check
  description: Say whether the project's scripts start on what its requirements install.
  entry: hfpatch check
  args: [.]
  language: python
  pass_filenames: false
  files: \.(py|ipynb|txt|in|toml|cfg|lock|ya?ml|sh|md|rst)$|Dockerfile|Pipfile
