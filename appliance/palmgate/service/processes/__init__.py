"""The door's and the camera's own processes, each with its link and its orders."""
