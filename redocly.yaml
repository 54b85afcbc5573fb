extends:
  - recommended-strict
rules:
  # The project has no licence to name.
  info-license: off
  info-license-strict: off
