"""The processes that keep boards up to date: Faust agents, the embedded runner, replay."""
