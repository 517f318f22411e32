"""What everything shares: errors, deadlines, files and parsing."""
