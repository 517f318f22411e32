"""What every question is about, and how it is read from the user's inputs."""
