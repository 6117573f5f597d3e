"""From a log to the known bugs in it. Behind `hfpatch diagnose`; not a public interface."""
