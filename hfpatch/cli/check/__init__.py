"""From a project's files to the releases that it would get. Behind `hfpatch check`; not a public interface."""
