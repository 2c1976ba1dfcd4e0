"""One module for each command, or group of commands. Each lists its own in `COMMANDS`."""
