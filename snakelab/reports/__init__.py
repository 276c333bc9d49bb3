"""What reports are made of: scores read from files and studies, and tables as text."""
