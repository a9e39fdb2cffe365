"""What each command does to files and folders. `heatuq/__init__` exports these functions."""
