"""Many videos: in a worker process or on Ray, into a folder that is kept up to date."""
