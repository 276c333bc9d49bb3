"""The console, signals, child processes, and faults in the installation."""
