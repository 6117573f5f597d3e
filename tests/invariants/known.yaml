# Each check that fails with hfpatch, and why it has no patch. Any other failure is red, and so is any harm.
#   checks, subjects   names, with * for any text
#   says               a pattern that the verdict has
#   releases           of the run's package. Optional

- reason: A sampler that draws from the global generator needs the same seed on every rank. It has no generator that could be shared.
  checks: [own sampler without a seed]
  subjects: [ranks]
  says: samples are missing
- reason: Trainer takes a stream without a length for one long epoch, and no checkpoint says how long a pass is. It stops with a warning.
  checks: [Trainer resumed in a later pass]
  subjects: [streams]
  says: "weights: off by"
