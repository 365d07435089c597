package cri

// Endpoints lists where to look.
func (l Location) Endpoints() ([]string, error) {
	var pipe Pipe
	if err := pipe.Set(l.WindowsAddress.String()); err != nil {
		return nil, err
	}
	return []string{pipe.String()}, nil
}

// Configured returns the endpoint for a pipe that settings name. It is empty if they name none for this system.
func (Location) Configured(_, address string) (string, error) {
	var pipe Pipe
	if address == "" {
		return "", nil
	}
	err := pipe.Set(address)
	return pipe.String(), err
}
