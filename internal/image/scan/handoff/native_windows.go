package handoff

// Native returns this system's transport in a folder.
func Native(directory string) Transport { return Sockets(directory) }
