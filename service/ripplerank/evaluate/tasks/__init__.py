"""One module for each task. It defines `TASK`, and imports slow libraries only when it runs."""
